import type { Design, RunRecord } from '../../core/run.ts';
import { count, listed, some } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { type AgentCells, arrange, cellName, countTrials, notRun } from '../measure/cells.ts';
import { commonTo, mismatches } from '../measure/compare/common.ts';
import { differenceOfIntervals } from '../measure/compare/difference.ts';
import { mixNote } from '../measure/compare/fault-mix.ts';
import { firstRounds, wholeRounds } from '../measure/compare/subsets.ts';
import { TAIL } from '../measure/interval.ts';
import { passHat } from '../measure/pass-k.ts';
import type { CoveredRule } from './doubts.ts';
import type { EarlierRun } from './earlier-run.ts';
import { stillToRun } from './gaps.ts';
import { type Finding, type Gate, inconclusive } from './verdict.ts';

/** A baseline, matched by agent, task and cell to the run that is compared with it. */
export interface Baseline {
  /** The run's design, less what the baseline lacks. */
  design: Design;
  paired: boolean;
  /** By the name of the agent in the run. */
  agents: Map<string, AgentCells>;
  /** The baseline's agents that match none of the run's. */
  gone: string[];
  /** The run's tasks that it lacks, and those that it has in another form. Neither are in `design`. */
  added: string[];
  changed: string[];
  isSameRun: boolean;
  /** The faults that the baseline could meet and the run cannot. */
  droppedFaults?: string[];
}

interface Described extends Baseline {
  summary: NonNullable<Gate['baseline']>;
  notes: string[];
}

export function matchBaseline(
  design: Design,
  agents: readonly AgentCells[],
  { record, isSameRun, mix, ...other }: EarlierRun,
): Described {
  const { id, name, design: theirs } = record.header;
  const known = new Set(theirs.tasks.map((task) => task.id));
  const own = design.tasks.map((task) => task.id);
  const added = own.filter((task) => !known.has(task));
  const changed = own.filter((task) => known.has(task) && other.changed.has(task));
  const unchanged = (whole: Design): Design => ({
    ...whole,
    tasks: whole.tasks.filter((task) => known.has(task.id) && !other.changed.has(task.id)),
  });
  const common = commonTo(unchanged(design), theirs);
  const { tasks, cells, only: byCondition, k, paired } = common;
  const { earlier, cut } = asFinished(record);
  const [only] = earlier;
  // An agent that is alone in both runs may have been renamed. Among several, a guess could hide a regression.
  const renamed = only && earlier.length === 1 && agents.length === 1 && only.name !== agents[0]?.name;
  const matched = agents.flatMap((agent): [string, AgentCells][] => {
    const match = renamed ? only : earlier.find((old) => old.name === agent.name);
    return match ? [[agent.name, match]] : [];
  });
  const ids = new Set(tasks);
  const comparable = tasks.length > 0 && cells.length > 0 && matched.length > 0;
  const notes = [
    ...(added.length > 0 ? [`The baseline is not used for ${some(added)}, which it lacks.`] : []),
    ...(changed.length > 0
      ? [`The baseline is not used for ${some(changed)}, whose input, fixtures or checks have changed.`]
      : []),
    ...mismatches([unchanged(design), unchanged(theirs)], common),
    ...(renamed ? [`The baseline's only agent, ${only.name}, stands for ${listed(design.agents)}.`] : []),
    ...(judgedAlike(design, theirs)
      ? []
      : ["The baseline had another judge or rubric, so a difference may be the judge's."]),
    ...(mix && cells.some(({ lambda }) => lambda > 0) ? [mixNote(mix, 'this run', 'the baseline')] : []),
    ...cut,
  ];
  return {
    design: {
      ...design,
      tasks: design.tasks.filter((task) => ids.has(task.id)),
      cells,
      only: byCondition,
      k,
    },
    paired,
    agents: new Map(matched),
    gone: earlier.filter((old) => !matched.some(([, match]) => match === old)).map((old) => old.name),
    added,
    changed,
    isSameRun,
    droppedFaults: mix?.dropped,
    summary: { id, name, tasks: tasks.length, cells: cells.length, paired },
    notes: comparable ? notes : [],
  };
}

function judgedAlike(...designs: Design[]): boolean {
  const [ours, theirs] = designs.map(({ judges = [] }) =>
    judges
      .map(({ fingerprint }) => Object.values(fingerprint).join())
      .sort()
      .join(),
  );
  return ours === theirs;
}

/** A baseline that stopped once it was decided, or was fitted to a budget, is not missing the rounds that it left out. */
function asFinished(record: RunRecord): { earlier: AgentCells[]; cut: string[] } {
  const { untilDecided, fittedToBudget } = record.header.design;
  const whole = arrange(record);
  if (!untilDecided && !fittedToBudget) return { earlier: whole, cut: [] };
  const ends: number[] = [];
  const earlier = whole.map((agent) => {
    const rounds = new Map(
      agent.cells
        .filter((cell) => notRun(countTrials([cell])) > 0)
        .map((cell) => [cell.key, wholeRounds([{ cells: [cell] }])]),
    );
    ends.push(...rounds.values());
    return firstRounds(agent, (_task, key) => rounds.get(key) || Infinity);
  });
  const [least, most] = [Math.min(...ends), Math.max(0, ...ends)];
  if (most === 0) return { earlier: whole, cut: [] };
  const rounds = `${least < most ? `${least} to ` : ''}${count(most, 'round')}`;
  return {
    earlier,
    cut: [
      untilDecided
        ? `The baseline stopped early, after ${rounds}, so its rates may be a little flattering.`
        : `The baseline was fitted to a budget, and has only ${rounds}.`,
    ],
  };
}

/**
 * The baseline cannot evaluate a task that is new or has changed, and leaving it out would let an edit hide a regression.
 * So unless a floor covers them, such tasks hold the gate open where they pass clearly less often than the baseline did:
 * changed tasks than their old selves, and new ones than all of its tasks.
 */
export function unmatchedRules(
  agent: AgentCells,
  design: Design,
  baseline: Baseline,
  rated: ReadonlySet<string>,
): CoveredRule[] {
  const earlier = baseline.agents.get(agent.name);
  if (!earlier || baseline.design.tasks.length === 0) return [];
  // Each cell of each agent is a chance to stop a sound agent, once for new tasks and once for changed ones.
  const tail = TAIL / (2 * design.agents.length * agent.cells.length);
  return (['added', 'changed'] as const).flatMap((kind) => {
    const ids = new Set(baseline[kind].filter((id) => !rated.has(id)));
    const rule = `${kind === 'added' ? 'new' : 'changed'} tasks do as well as the baseline`;
    const open = (finding: Finding): CoveredRule => ({
      result: { rule, metric: null, agent: agent.name, ...finding, cells: [] },
    });
    for (const { key, tasks } of agent.cells) {
      const own = tasks.filter(({ id }) => ids.has(id));
      const old = earlier.cells.find((cell) => sameCell(cell.key, key))?.tasks ?? [];
      const now = passHat(own, 1, tail);
      const then = passHat(kind === 'added' ? old : old.filter(({ id }) => ids.has(id)), 1, tail);
      if (!now || !then || differenceOfIntervals(now, then).high >= 0) continue;
      const names = some(own.filter(({ passed, graded }) => passed < graded).map(({ id }) => id));
      const detail = `pass^1 is ${now.value.toFixed(3)} at ${cellName(key)}, against ${then.value.toFixed(3)} in the baseline, with failures in ${names}. Add a floor for these tasks under "gate", or make a new baseline`;
      return open(inconclusive('nothing-shared', detail));
    }
    // Fewer trials would only make such a gap harder to see.
    const left =
      ids.size > 0 && (design.untilDecided || design.fittedToBudget) ? notRun(countTrials(agent.cells)) : 0;
    return left > 0 ? open(inconclusive('ungraded', `no clear gap so far, but ${stillToRun(left)}`)) : [];
  });
}
