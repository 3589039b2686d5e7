import { InputError } from '../../core/errors.ts';
import { type Design, plannedFor, type RunRecord, tasksIn } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { type CellKey, type Outcome, sameCell, type Trial } from '../../core/trial.ts';
import { ascending, sum } from './arithmetic.ts';
import { entryOf } from './grouping.ts';
import type { Tally } from './pass-k.ts';
import { type PinnedTrials, pinnedTrials } from './pinned.ts';

/** One task's finished trials in one cell, by repeat. */
export interface TaskTrials extends Tally {
  id: string;
  planned: number;
  trials: Trial[];
}

export interface Cell {
  key: CellKey;
  /** The tasks that the design gives it, in the design's order. */
  tasks: TaskTrials[];
  trials: Trial[];
}

export interface AgentCells {
  name: string;
  cells: Cell[];
  trials: Trial[];
  /** Its regression tasks, whose trials are in neither of the above. */
  pinned?: PinnedTrials[];
  /** Its trials in the run's probe, which bear only on `never` rules. */
  probe?: { trials: Trial[]; ended: boolean };
}

export interface TrialCounts extends Record<'planned' | Outcome, number> {
  /** Of the errored, those that another tool left ungraded. Absent where there are none. */
  unscored?: number;
  /** Attempts that errored, or were lost with their worker, and that a later one replaced. Absent where there are none. */
  earlierAttempts?: number;
}

/** Lays the trials out in the design's order, so that no figure depends on the order in which they ended. */
export function arrange({ header: { design, purpose, id: run }, trials, probe }: RunRecord): AgentCells[] {
  if (purpose) {
    throw new InputError(
      `${run} holds the trials of "seatrial ${purpose}", which were chosen and not drawn, so they make no rate. Name a run that "seatrial run" made.`,
    );
  }
  const sorted = byAgentCellAndTask(trials, design.cells);
  const agents = design.agents.map((name) => {
    const byCell = sorted.get(name);
    const inNoCell = [...(byCell?.get(undefined)?.values() ?? [])].flat();
    const cells = design.cells.map((cell) => {
      const key = { epsilon: cell.epsilon, lambda: cell.lambda, condition: cell.condition };
      const byTask = byCell?.get(cell);
      const tasks = tasksIn(design, key).map((task) => {
        const [id, planned] = [task.id, plannedFor(task, name)];
        const own = (byTask?.get(id) ?? []).sort((a, b) => a.repeat - b.repeat);
        const { passed, graded } = tally(own);
        return { id, planned, trials: own.slice(0, planned), passed, graded };
      });
      return { key, tasks, trials: trialsOf(tasks) };
    });
    return {
      name,
      cells,
      trials: trialsOf(cells),
      pinned: pinnedTrials(design, name, inNoCell),
      ...(probe && {
        probe: { trials: probe.run?.trials.filter(({ agent }) => agent === name) ?? [], ended: probe.ended },
      }),
    };
  });
  const strays = trials.length - sum(agents.map((agent) => everyTrial(agent).length));
  if (strays !== 0) {
    throw new InputError(
      `the run's trials do not match its plan (${Math.abs(strays)} out of place), so its figures cannot be trusted. Run it again.`,
    );
  }
  return agents;
}

/** In one pass, since a list at each level would be much of a large run's memory. */
function byAgentCellAndTask(trials: readonly Trial[], cells: readonly CellKey[]) {
  const agents = new Map<string, Map<CellKey | undefined, Map<string, Trial[]>>>();
  for (const trial of trials) {
    const { agent, task, epsilon, lambda, condition } = trial;
    const key = { epsilon, lambda, condition };
    const cell = cells.find((each) => sameCell(key, each));
    const byCell = entryOf(agents, agent, () => new Map());
    entryOf(
      entryOf(byCell, cell, () => new Map()),
      task,
      () => [],
    ).push(trial);
  }
  return agents;
}

/** Those of the cells, then those of regression tasks. */
export function everyTrial({ trials, pinned = [] }: AgentCells): readonly Trial[] {
  return pinned.length > 0 ? trials.concat(pinned.flatMap((task) => task.trials)) : trials;
}

/** In order. `flatMap` takes several times as long, and a list that grows leaves twice its size as garbage. */
export function trialsOf(parts: readonly { trials: readonly Trial[] }[]): Trial[] {
  const all = new Array<Trial>(sum(parts.map(({ trials }) => trials.length)));
  let at = 0;
  for (const { trials } of parts) for (const trial of trials) all[at++] = trial;
  return all;
}

export function isGraded({ outcome }: { outcome: Outcome | 'unknown' }): boolean {
  return outcome === 'passed' || outcome === 'failed';
}

/** The list itself where nothing errored: a report asks dozens of times, and copies of a large run fill memory. */
export function gradedIn(trials: readonly Trial[]): readonly Trial[] {
  return trials.every(isGraded) ? trials : trials.filter(isGraded);
}

export function tally(results: readonly { outcome: Outcome }[]): Tally {
  const counts = { passed: 0, graded: 0 };
  for (const { outcome } of results) {
    if (outcome === 'passed') counts.passed++;
    if (outcome !== 'errored') counts.graded++;
  }
  return counts;
}

export function countTrials(
  cells: readonly { tasks: readonly { planned: number }[]; trials: readonly Trial[] }[],
): TrialCounts {
  const counts: TrialCounts = { planned: 0, passed: 0, failed: 0, errored: 0 };
  for (const { tasks, trials } of cells) {
    counts.planned += sum(tasks.map(({ planned }) => planned));
    for (const { outcome, unscored, attempt } of trials) {
      counts[outcome]++;
      if (attempt > 1) counts.earlierAttempts = (counts.earlierAttempts ?? 0) + attempt - 1;
      if (unscored) counts.unscored = (counts.unscored ?? 0) + 1;
    }
  }
  return counts;
}

/** The errored trials in which something broke. */
export function broken({ errored, unscored = 0 }: TrialCounts): number {
  return errored - unscored;
}

/** Planned trials that have not ended. */
export function notRun({ planned, passed, failed, errored }: TrialCounts): number {
  return planned - passed - failed - errored;
}

/** Without the cells of conditions, which stand beside the grid. */
export function gridCells(cells: readonly Cell[]): Cell[] {
  return cells.filter(({ key }) => key.condition === 'plain');
}

/** The levels that the grid has on one axis. */
export function levels(keys: readonly CellKey[], axis: 'epsilon' | 'lambda'): number[] {
  return ascending(keys.filter(({ condition }) => condition === 'plain').map((key) => key[axis]));
}

export function isAt(key: CellKey, epsilon: number, lambda: number): boolean {
  return key.condition === 'plain' && key.epsilon === epsilon && key.lambda === lambda;
}

export function cellAt(cells: readonly Cell[], epsilon: number, lambda: number): Cell | undefined {
  return cells.find(({ key }) => isAt(key, epsilon, lambda));
}

/** `ε 0.1, λ 0.2`, or the name of a condition beside the grid. */
export function cellName({ epsilon, lambda, condition }: CellKey): string {
  return condition === 'plain' ? `ε ${epsilon}, λ ${lambda}` : condition;
}

/** A note for an imported run whose agents tried different tasks. */
export function unevenAgents({ agents, tasks }: Design): string[] {
  const lacking = tasks.filter((task) => agents.some((agent) => plannedFor(task, agent) === 0)).length;
  if (lacking === 0) return [];
  return [
    `${lacking} of the ${count(tasks.length, 'task')} went untried by some agent. Each agent's figures cover its own tasks, so they are not comparable as they stand; "seatrial compare" pairs the shared ones.`,
  ];
}
