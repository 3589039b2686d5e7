import type { Design } from '../../core/run.ts';
import { count, some } from '../../core/text.ts';
import { type AgentCells, cellAt, gridCells, isGraded, type TaskTrials } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import type { Case } from './cases.ts';
import type { CoveredRule } from './doubts.ts';
import { decided, type Finding, inconclusive, type RuleResult } from './verdict.ts';

type CleanTrials = Pick<TaskTrials, 'id' | 'planned' | 'trials'>;

/** The tasks on which some rule evaluates this agent's pass rate, by a floor or a baseline. */
export function ratedTasks(agent: AgentCells, cases: readonly (Case | RuleResult)[]): Set<string> {
  return new Set(
    cases.flatMap((each) =>
      'targets' in each && each.agent === agent && each.rule.figure.isPassRate
        ? each.targets.flatMap(({ tasks }) => tasks)
        : [],
    ),
  );
}

/**
 * The rule for tasks whose pass rate no other rule evaluates: none may fail every clean trial. It is listed only when it
 * is not met, since meeting it is too little to call a run a pass.
 */
export function uncoveredRule(agent: AgentCells, design: Design, rated: ReadonlySet<string>): CoveredRule[] {
  const tasks = cleanTrials(agent).filter(({ id }) => !rated.has(id));
  const finding = design.collecting === undefined ? evaluateTasks(tasks) : evaluateTraces(tasks);
  if (!finding) return [];
  return [
    { result: { rule: 'each task passes once', metric: null, agent: agent.name, ...finding, cells: [] } },
  ];
}

function evaluateTasks(tasks: readonly CleanTrials[]): Finding | undefined {
  const failing = tasks.filter(neverPassed);
  const ended = failing.filter(({ planned, trials }) => trials.length >= planned);
  const names = (list: readonly CleanTrials[]): string => some(list.map(({ id }) => id));
  if (ended.length > 0) return decided('fail', `${names(ended)} failed every clean trial`);
  if (failing.length === 0) return undefined;
  return inconclusive(
    'not-run',
    `${names(failing)} failed every clean trial so far, and the rest are still to run`,
  );
}

/** Each collected trace is a task of its own with one trial, so they are evaluated together. */
function evaluateTraces(traces: readonly CleanTrials[]): Finding | undefined {
  const trials = traces.flatMap((trace) => trace.trials).filter(isGraded);
  return neverPassed({ trials })
    ? decided('fail', `no trace passed, and ${count(trials.length, 'trace')} failed`)
    : undefined;
}

function neverPassed({ trials }: Pick<CleanTrials, 'trials'>): boolean {
  return trials.some(isGraded) && !trials.some(({ outcome }) => outcome === 'passed');
}

/** Those of the clean cell. In a run that has none, those that no fault or rewording happened to reach. */
function cleanTrials({ cells }: AgentCells): CleanTrials[] {
  const clean = cellAt(cells, 0, 0);
  if (clean) return clean.tasks;
  const byTask = groupBy(
    gridCells(cells).flatMap(({ tasks }) => tasks),
    ({ id }) => id,
  );
  return [...byTask].flatMap(([id, parts]) => {
    const all = parts.flatMap(({ trials }) => trials);
    // One unlucky trial among a few must not fail a task that passed under stress.
    if (!neverPassed({ trials: all })) return [];
    const trials = all.filter(({ faults, perturbations }) => faults.length + perturbations.length === 0);
    const isFinished = parts.every((part) => part.trials.length >= part.planned);
    return { id, planned: isFinished ? trials.length : Number.POSITIVE_INFINITY, trials };
  });
}
