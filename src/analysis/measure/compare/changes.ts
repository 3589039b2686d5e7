import { type CellKey, type Condition, sameCell } from '../../../core/trial.ts';
import { sum } from '../arithmetic.ts';
import type { AgentCells, Cell } from '../cells.ts';
import { passOrFail } from '../credit.ts';
import { byText, groupBy } from '../grouping.ts';
import type { Interval } from '../interval.ts';
import { volumeParts } from '../volume.ts';
import { cellParts, type Difference, difference, type Parts, scaled } from './difference.ts';
import { gradedInBoth } from './subsets.ts';

type OrNull<Fields> = { [Field in keyof Fields]: Fields[Field] | null };

/** One figure of one agent minus another's. The numbers are null where too few trials were graded. */
export interface FigureChange extends OrNull<Difference> {
  /** `pass^K` in a cell, `volume`, or `meanPass`: the mean of pass^1 over all cells. */
  metric: string;
  /** The cell. Null for a figure that spans cells. */
  epsilon: number | null;
  lambda: number | null;
  condition: Condition | null;
  /** How many tasks it rests on: those of which both agents have enough graded trials. */
  tasks: number;
  before: number | null;
  after: number | null;
}

/** A task's pass rate, as a mean over the cells, and how it moved. */
export interface TaskChange extends Interval {
  task: string;
  before: number;
  after: number;
  /** Whether its own 95% interval leaves out 0. Among many tasks, up to one in twenty may do so by chance. */
  clear: boolean;
}

/** Two agents on the same tasks and cells. */
export interface Pair {
  after: AgentCells;
  before: AgentCells;
  paired: boolean;
}

/** A figure that two agents are compared on. */
interface Figure extends Pick<FigureChange, 'metric' | keyof CellKey> {
  /** What it rests on, after and before. */
  sides: [AgentCells, AgentCells];
  measure(cells: Cell[]): Parts | null;
}

/** pass^k in each cell, then their mean pass^1, then the volume. */
export function* figuresOf({ after, before }: Pair, ks: readonly number[]): Generator<Figure> {
  const sidesIn = (reads: (key: CellKey) => boolean, k: number): Figure['sides'] => {
    const only = (agent: AgentCells): AgentCells => ({
      ...agent,
      cells: agent.cells.filter(({ key }) => reads(key)),
    });
    return gradedInBoth(only(after), only(before), k);
  };
  for (const { key } of after.cells)
    for (const k of ks)
      yield {
        metric: `pass^${k}`,
        ...key,
        sides: sidesIn((other) => sameCell(other, key), k),
        measure: ([cell]) => (cell ? cellParts(cell, k, passOrFail) : null),
      };
  const nowhere = { epsilon: null, lambda: null, condition: null };
  yield { metric: 'meanPass', ...nowhere, sides: sidesIn(() => true, 1), measure: meanOver };
  yield {
    metric: 'volume',
    ...nowhere,
    sides: sidesIn(({ condition }) => condition === 'plain', Math.max(...ks)),
    measure: (cells) => volumeParts(cells, ks, passOrFail),
  };
}

/** In the order of `figuresOf`. */
export function figureChanges(pair: Pair, ks: readonly number[]): FigureChange[] {
  return Array.from(figuresOf(pair, ks), ({ sides, measure, ...figure }) => {
    const [now, then] = sides.map((agent) => measure(agent.cells));
    const tasks = new Set(sides[0].cells.flatMap((cell) => cell.tasks.map(({ id }) => id))).size;
    return now && then
      ? { ...figure, ...difference(now, then, pair.paired), tasks, before: then.value, after: now.value }
      : { ...figure, value: null, low: null, high: null, taskSe: null, tasks, before: null, after: null };
  });
}

/** The tasks whose pass rate moved: those beyond doubt first, then by how far. */
export function taskChanges({ after, before, paired }: Pair): TaskChange[] {
  const [now, then] = gradedInBoth(after, before, 1);
  const earlier = partsByTask(then);
  return [...partsByTask(now)]
    .flatMap(([task, parts]) => {
      const old = earlier.get(task);
      if (!parts || !old) return [];
      const { value, low, high } = difference(parts, old, paired);
      return value === 0
        ? []
        : { task, before: old.value, after: parts.value, value, low, high, clear: low > 0 || high < 0 };
    })
    .sort(
      (a, b) =>
        Number(b.clear) - Number(a.clear) ||
        Math.abs(b.value) - Math.abs(a.value) ||
        a.value - b.value ||
        byText(a.task, b.task),
    );
}

function partsByTask({ cells }: AgentCells): Map<string, Parts | null> {
  const alone = cells.flatMap(({ key, tasks }) =>
    tasks.map((task) => ({ id: task.id, key, tasks: [task], trials: task.trials })),
  );
  return new Map([...groupBy(alone, ({ id }) => id)].map(([id, own]) => [id, meanOver(own)]));
}

/** The mean of pass^1 over the cells. They share their draws, so its sample size is that of one. */
function meanOver(cells: readonly Cell[]): Parts | null {
  const all = cells.flatMap((cell) => cellParts(cell, 1, passOrFail) ?? []);
  const { length } = cells;
  if (all.length < length) return null;
  return {
    value: sum(all.map(({ value }) => value)) / length,
    size: length / sum(all.map(({ size }) => 1 / size)),
    shares: all.flatMap(({ shares }) => shares.map((share) => scaled(share, 1 / length))),
  };
}
