import { absentStress, ungraded } from '../../analysis/gate/gaps.ts';
import { isAt, type TaskTrials } from '../../analysis/measure/cells.ts';
import {
  type FigureChange,
  figureChanges,
  type Pair,
  type TaskChange,
  taskChanges,
} from '../../analysis/measure/compare/changes.ts';
import { type Common, commonTo, mismatches, rewrittenTasks } from '../../analysis/measure/compare/common.ts';
import { mixChange, mixNote } from '../../analysis/measure/compare/fault-mix.ts';
import {
  type Contender,
  type CostFrontier,
  contendersIn,
  costFrontier,
  opponentOf,
  ranked,
  type Standing,
} from '../../analysis/measure/compare/standings.ts';
import { narrowed } from '../../analysis/measure/compare/subsets.ts';
import { passOrFail } from '../../analysis/measure/credit.ts';
import { passHat } from '../../analysis/measure/pass-k.ts';
import { HOLDOUT } from '../../analysis/measure/slices.ts';
import { volume } from '../../analysis/measure/volume.ts';
import { InputError } from '../../core/errors.ts';
import { lookalikes } from '../../core/lookalikes.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { type CellKey, sameCell } from '../../core/trial.ts';
import { type PinnedReport, pinnedReports } from './pinned-report.ts';

/** The labels of two contenders. A change is the first minus the second. */
interface Sides {
  of: string;
  against: string;
}

/** What the comparison finds on one set of tasks. */
export interface Findings {
  tasks: number;
  differences: (FigureChange & Sides)[];
  changedTasks: (TaskChange & Sides)[];
  /** pass^1 is that of the comparison's `cell`. */
  rankings: { pass1: Standing[]; volume: Standing[] };
  /** How many tasks each contender is ranked on by pass^1: those of which it has a graded trial. */
  rankedOn: { label: string; tasks: number }[];
  /** In the comparison's `cell`. Null when neither cost nor tokens are known. */
  frontier: CostFrontier | null;
}

/** Everything that any format shows of a comparison. Its own findings leave out the tasks tagged `holdout`. */
export interface Comparison extends Findings {
  format: typeof FORMAT;
  contenders: { label: string; run: string; location: string; agent: string }[];
  /** The clean cell, or else the first that the runs share. */
  cell: CellKey;
  k: number[];
  /** Whether the runs share a seed, so that their trials are matched by task and repeat. */
  paired: boolean;
  holdout: Findings | null;
  /** Each contender's regression tasks, which no difference counts. */
  pinned: (PinnedReport & { of: string })[];
  notes: string[];
  warnings: string[];
}

/**
 * Compares each later run with the first, or the agents of one run with its first, on what they all share.
 *
 * @example
 * const { differences } = compare([await openRun('runs/main'), await openRun('runs/branch')]);
 */
export function compare(runs: readonly Run[]): Comparison {
  return compareWith(runs, () => ({}));
}

/** The contenders on one set of tasks, and each with its opponent. */
interface Field {
  contenders: Contender[];
  pairs: (Pair & { sides: Sides })[];
  k: number[];
  cell: CellKey;
}

/** As `compare`, with what `more` makes of each set of tasks added to its findings. */
export function compareWith<More>(
  runs: readonly Run[],
  more: (field: Field, found: Findings) => More,
): Omit<Comparison, 'holdout'> & More & { holdout: (Findings & More) | null } {
  const [first, ...others] = runs.map(({ header }) => header.design);
  const everyone = contendersIn(runs);
  if (!first || everyone.length < 2)
    throw new InputError(
      'there is nothing to compare one agent with. Name two runs, or one run of several agents.',
    );
  const bare = runs.find(({ header }) => header.design.tasks.length === 0);
  if (bare)
    throw new InputError(
      `${bare.location} ran only pinned tasks, so it has no rate to compare. "seatrial report" shows them.`,
    );
  const common = commonTo(first, ...others);
  const cell = common.cells.find((key) => isAt(key, 0, 0)) ?? common.cells[0];
  if (!cell || common.tasks.length === 0) {
    const advice = cell ? 'task. Tasks are matched by id.' : 'cell. Run them at the same ε and λ.';
    throw new InputError(`${listed(runs.map(({ location }) => location))} share no ${advice}`);
  }

  const pinned = everyone.flatMap(({ label, agent, run }) =>
    pinnedReports(agent, runs[run]?.header.design ?? first).map((task) => ({ of: label, ...task })),
  );
  const designs = [first, ...others];
  const tagged = new Set(
    designs.flatMap(({ tasks }) => tasks.filter(({ tags }) => tags.includes(HOLDOUT)).map(({ id }) => id)),
  );
  const [open, held] = [false, true].map((wanted) => common.tasks.filter((id) => tagged.has(id) === wanted));
  const on = (tasks: string[]): Findings & More => {
    const field = fieldOf(everyone, { ...common, tasks }, cell);
    const found = { tasks: tasks.length, ...findings(field) };
    return { ...found, ...more(field, found) };
  };
  const apart = open?.length && held?.length ? { open, held } : null;
  return {
    format: FORMAT,
    contenders: everyone.map(({ label, run, agent }) => ({
      label,
      run: runs[run]?.header.id ?? '',
      location: runs[run]?.location ?? '',
      agent: agent.name,
    })),
    cell,
    k: common.k,
    paired: common.paired,
    ...on(apart?.open ?? common.tasks),
    holdout: apart && on(apart.held),
    pinned,
    notes: [
      ...mismatches(designs, common),
      ...(common.cells.some(({ lambda }) => lambda > 0) ? otherMixes(runs) : []),
      ...(designs.every(({ seed }) => seed !== null)
        ? rewrittenTasks(everyone.map(({ agent }) => agent))
        : []),
      ...(open?.length === 0 ? [`All ${count(common.tasks.length, 'task')} are tagged holdout.`] : []),
      ...new Set([
        ...runs.flatMap(({ header }) => header.notes),
        // Agents are matched across runs by their exact names.
        ...lookalikes(
          designs.flatMap(({ agents }) => agents),
          'agents',
        ),
      ]),
    ],
    warnings: [
      ...pinned
        .filter(({ verdict }) => verdict !== 'pass')
        .map(({ of, task, detail }) => `${of}: the pinned task ${task} did not pass: ${detail}.`),
      ...everyone.flatMap((contender) => warningsOn(contender, common)),
    ],
  };
}

function fieldOf(everyone: readonly Contender[], common: Common, cell: CellKey): Field {
  const contenders = everyone.map((each) => ({ ...each, agent: narrowed(each.agent, common) }));
  const pairs = contenders.flatMap((contender) => {
    const opponent = opponentOf(contender, contenders);
    if (!opponent) return [];
    const sides = { of: contender.label, against: opponent.label };
    return { sides, after: contender.agent, before: opponent.agent, paired: common.paired };
  });
  return { contenders, pairs, k: common.k, cell };
}

function findings({ contenders, pairs, k, cell }: Field): Omit<Findings, 'tasks'> {
  const tasksOf = ({ agent }: Contender): TaskTrials[] =>
    agent.cells.find(({ key }) => sameCell(key, cell))?.tasks ?? [];
  return {
    differences: pairs.flatMap((pair) =>
      figureChanges(pair, k).map((change) => ({ ...change, ...pair.sides })),
    ),
    changedTasks: pairs.flatMap((pair) => taskChanges(pair).map((change) => ({ ...change, ...pair.sides }))),
    rankings: {
      pass1: ranked(contenders, (contender) => passHat(tasksOf(contender), 1)),
      volume: ranked(contenders, ({ agent }) => volume(agent.cells, k, passOrFail)),
    },
    rankedOn: contenders.map((each) => ({
      label: each.label,
      tasks: tasksOf(each).filter(({ graded }) => graded > 0).length,
    })),
    frontier: costFrontier(contenders, cell),
  };
}

function warningsOn({ label, agent }: Contender, common: Common): string[] {
  const { cells } = narrowed(agent, common);
  const [missing, absent] = [ungraded(cells), absentStress(cells)];
  return [
    missing ? `${label}: ${missing}. Only graded trials are compared.` : [],
    absent ? `${label}: ${absent}.` : [],
  ].flat();
}

/** A sentence for each run whose faults are not those of the first. */
function otherMixes([first, ...others]: readonly Run[]): string[] {
  return others.flatMap(({ header, location }) => {
    const change = first && mixChange(header.source, first.header.source);
    return change ? mixNote(change, location, first.location) : [];
  });
}
