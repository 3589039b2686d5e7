import type { Design } from '../../core/run.ts';
import type { CellKey, Trial } from '../../core/trial.ts';
import { median } from './arithmetic.ts';
import {
  type Cell,
  cellAt,
  gradedIn,
  gridCells,
  isGraded,
  type TaskTrials,
  tally,
  trialsOf,
} from './cells.ts';
import { byText, groupBy } from './grouping.ts';
import { clopperPearson, type Interval, independentDraws } from './interval.ts';
import { memoize } from './memoize.ts';
import { type EstimateByK, forEachK, passHat, type Tally } from './pass-k.ts';

export const HOLDOUT = 'holdout';

/** How some of the tasks did. */
export interface Slice {
  tasks: number;
  /** Over the whole grid. */
  passRate: PooledRate | null;
  /** pass^k at ε 0, λ 0. */
  clean: EstimateByK;
}

export interface TagSlice extends Slice {
  tag: string;
}

export interface LengthSlice extends Slice {
  /** The least and the most typical steps among its tasks. */
  from: number;
  to: number;
}

export interface Holdout extends Slice {
  cells: (CellKey & { passHat: EstimateByK })[];
  /** The other tasks. */
  rest: Slice;
}

/** From the lowest pass rate up. A task counts under each of its tags. */
export function byTag(cells: readonly Cell[], design: Design, ks: readonly number[]): TagSlice[] {
  const uses = design.tasks.flatMap(({ id, tags }) => [...new Set(tags)].map((tag) => ({ tag, id })));
  return [...groupBy(uses, ({ tag }) => tag)]
    .map(([tag, tasks]) => ({ tag, ...slice(cells, tasks, ks) }))
    .sort((a, b) => (a.passRate?.value ?? 2) - (b.passRate?.value ?? 2) || byText(a.tag, b.tag));
}

/** Tasks in bands of typical length that double: 1 step, 2, 3–4, 5–8 and so on. */
export function byLength(cells: readonly Cell[], ks: readonly number[]): LengthSlice[] {
  const lengths = (cellAt(cells, 0, 0)?.tasks ?? [])
    .flatMap((task) => {
      const steps = typicalSteps(task);
      return steps === null ? [] : { id: task.id, steps: Math.round(steps) };
    })
    .sort((a, b) => a.steps - b.steps);
  return [...groupBy(lengths, ({ steps }) => Math.ceil(Math.log2(steps))).values()].map((tasks) => ({
    from: tasks[0]?.steps ?? 0,
    to: tasks.at(-1)?.steps ?? 0,
    ...slice(cells, tasks, ks),
  }));
}

export function holdout(cells: readonly Cell[], design: Design, ks: readonly number[]): Holdout | null {
  const tasks = design.tasks.map(({ id, tags }) => ({ id, held: tags.includes(HOLDOUT) }));
  const [held, others] = [tasks.filter((task) => task.held), tasks.filter((task) => !task.held)];
  if (held.length === 0) return null;
  return {
    ...slice(cells, held, ks),
    cells: cells.map((cell) => ({
      ...cell.key,
      passHat: forEachK(ks, (k) => passHat(among(cell, held), k)),
    })),
    rest: slice(cells, others, ks),
  };
}

/**
 * The median steps of the task's passes, since failing changes a trial's length. With no pass, that of its failures.
 */
function typicalSteps({ trials, passed }: TaskTrials): number | null {
  const telling = trials.filter((trial) => (passed > 0 ? trial.outcome === 'passed' : isGraded(trial)));
  return median(telling.flatMap(({ resources }) => resources.steps ?? []));
}

type Chosen = readonly { id: string }[];

/** Cached, since a run may have as many tags as tasks. */
const tasksById = memoize(({ tasks }: Cell) => new Map(tasks.map((task) => [task.id, task])));

function among(cell: Cell | undefined, tasks: Chosen): TaskTrials[] {
  if (!cell) return [];
  const byId = tasksById(cell);
  return tasks.flatMap(({ id }) => byId.get(id) ?? []);
}

function slice(cells: readonly Cell[], tasks: Chosen, ks: readonly number[]): Slice {
  const clean = among(cellAt(cells, 0, 0), tasks);
  return {
    tasks: tasks.length,
    passRate: pooledRate(trialsOf(gridCells(cells).flatMap((cell) => among(cell, tasks)))),
    clean: forEachK(ks, (k) => passHat(clean, k)),
  };
}

export interface PooledRate extends Interval, Tally {}

/** The pass rate of trials from any cells. Its interval counts each task and repeat once. */
export function pooledRate(trials: readonly Trial[]): PooledRate | null {
  const { passed, graded } = tally(trials);
  if (graded === 0) return null;
  const value = passed / graded;
  return { value, ...clopperPearson(value, independentDraws(gradedIn(trials))), passed, graded };
}
