import { answered } from '../../core/ending.ts';
import type { Design } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { CellKey, Condition, Trial } from '../../core/trial.ts';
import { unknownUsage } from '../../core/usage.ts';
import { type AgentCells, isGraded, type TaskTrials, tally } from '../measure/cells.ts';
import { type Parts, signed } from '../measure/compare/difference.ts';
import { mapTasks } from '../measure/compare/subsets.ts';
import { type Interval, rateText } from '../measure/interval.ts';
import type { JsonInterval } from './verdict.ts';

/** How to count trials that errored or never ran: leave them out, or count them against or for the agent. */
export type UngradedAs = 'graded' | 'worst' | 'best';

/** Something that a rule can be about. Each function gets only the cells and tasks that the rule covers. */
export interface Figure {
  /** Whether there is one for each cell, one for the grid, or one for the whole run. */
  span: 'cell' | 'grid' | 'run';
  /** For a figure that only one condition's cell has. */
  condition?: Condition;
  better: 'higher' | 'lower';
  unit: 'share' | 'cost' | 'time' | 'steps';
  /** True if it measures how often tasks pass. */
  isPassRate?: true;
  /** The trials of each task that it takes. */
  k(design: Design): number;
  /** Which cells it depends on, if not all of those that it spans. */
  reads?(key: CellKey): boolean;
  /** Why these trials cannot give it, however many there are, as a clause. */
  lacks?(agent: AgentCells, design: Design): string | null;
  /** `high` is infinite where there is no upper bound. */
  read(agent: AgentCells, design: Design, ungradedAs: UngradedAs, tail: number): Interval | null;
  /** For a mean over tasks, whose differences can be paired. */
  parts?(agent: AgentCells, design: Design, ungradedAs: UngradedAs): Parts | null;
  /** For a rate with Clopper–Pearson bounds. When k is 1, it is the share of trials for which this holds. */
  counts?(trial: Trial): boolean;
  /** Set if a set of k trials counts when any of them does. By default all must. */
  countsAny?: true;
  /** For a percentile: the trials of each task that would show it to be under `limit`, if the rest went alike. */
  trialsUnder?(agent: AgentCells, limit: number): number | null;
}

const blank: Trial = {
  id: '',
  agent: '',
  task: '',
  epsilon: 0,
  lambda: 0,
  condition: 'plain',
  repeat: 0,
  attempt: 1,
  startedAt: null,
  input: '',
  perturbations: [],
  answer: null,
  confidence: null,
  gaveUp: false,
  ending: answered,
  outcome: 'passed',
  severity: null,
  reason: null,
  violations: [],
  checks: [],
  faults: [],
  faultCounts: { calls: 0, delivered: 0, followOn: 0 },
  actions: null,
  resources: { durationMs: null, steps: null, modelCalls: null, errors: null, callLatencyMs: null },
  usage: unknownUsage,
  stderr: null,
};

export function isPlaceholder({ id }: Trial): boolean {
  return id === blank.id;
}

/** The agent's cells with a pass, changed by `fields`, in place of every trial that has no grade. */
export function withPlaceholders(agent: AgentCells, fields: Partial<Trial>): AgentCells {
  if (agent.cells.every(({ tasks }) => tasks.every(({ graded, planned }) => graded === planned)))
    return agent;
  return mapTasks(agent, ({ key, tasks }) =>
    tasks.map((task) => filledTask(task, { ...blank, ...key, task: task.id, ...fields })),
  );
}

/** Trials with no grade as silent failures at worst, and as passes at best. */
export function countingUngraded(agent: AgentCells, ungradedAs: UngradedAs): AgentCells {
  if (ungradedAs === 'graded') return agent;
  return withPlaceholders(agent, ungradedAs === 'worst' ? { outcome: 'failed', severity: 'silent' } : {});
}

/** Every measure of a trial's use of resources, set to one amount. */
export function costing(amount: number): Partial<Trial> {
  return {
    resources: { durationMs: amount, steps: amount, modelCalls: 1, errors: 0, callLatencyMs: amount },
    usage: { ...unknownUsage, usd: amount },
  };
}

function filledTask(task: TaskTrials, placeholder: Trial): TaskTrials {
  const trials = task.trials.filter(isGraded);
  const taken = new Set(trials.map(({ repeat }) => repeat));
  for (let repeat = 1; trials.length < task.planned; repeat++) {
    if (!taken.has(repeat)) trials.push({ ...placeholder, repeat });
  }
  return { ...task, trials, ...tally(trials) };
}

const writers: Record<Figure['unit'], (amount: number) => string> = {
  share: rateText,
  cost: (usd) => `$${usd.toFixed(usd < 1 ? 4 : 2)}`,
  time: (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`),
  steps: (steps) => String(Number(steps.toFixed(1))),
};

export function amountText({ unit }: Figure, amount: number): string {
  return writers[unit](amount);
}

/** `0.420 (0.351–0.492)`. */
export function estimateText({ unit }: Figure, estimate: Interval | null): string {
  if (!estimate) return 'no estimate';
  const [value, low, high] = [estimate.value, estimate.low, estimate.high].map(writers[unit]);
  return `${value} (${Number.isFinite(estimate.high) ? `${low}–${high}` : 'no upper bound yet'})`;
}

/** `−0.080 (−0.150 to −0.010)`. */
export function differenceText({ unit }: Figure, { value, low, high }: Interval): string {
  const text = (amount: number): string =>
    signed(amount, (size) => (Number.isFinite(size) ? writers[unit](size) : '∞'));
  return `${text(value)} (${text(low)} to ${text(high)})`;
}

export function adviceText(needed: number | null): string {
  return needed === null
    ? 'too close to the bound for any practical number of trials to decide'
    : `about ${count(needed, 'trial')} of each task would decide`;
}

/** As JSON can hold it. */
export function jsonInterval(interval: Interval | null): JsonInterval | null {
  const finite = (bound: number): number | null => (Number.isFinite(bound) ? bound : null);
  return interval && { ...interval, low: finite(interval.low), high: finite(interval.high) };
}
