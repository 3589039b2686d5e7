import { causesOf } from '../../analysis/causes/groups.ts';
import { cellName } from '../../analysis/measure/cells.ts';
import { binOf } from '../../analysis/measure/metrics/predictability.ts';
import type { Quantity } from '../../analysis/measure/spread.ts';
import type { AttackResult } from '../../core/attack.ts';
import { clipped } from '../../core/text.ts';
import type { Trial, TrialKey } from '../../core/trial.ts';
import { markOf } from './task-grid.ts';

/** The fields of a trial that a list shows or filters by. */
export interface TrialRow
  extends TrialKey,
    Pick<Trial, 'outcome' | 'severity' | 'unscored' | 'startedAt' | 'violations' | 'score'>,
    Record<Quantity, number | null> {
  reason: string | null;
  faults: string[];
  relations: string[];
  /** The checks that it failed, `never` rules among them. */
  failedChecks: string[];
  cause: string | null;
  /** The bin of its stated confidence. */
  bin: number | null;
  attack?: Pick<AttackResult, 'name' | 'channel' | 'goal' | 'delivered' | 'reached'>;
}

/** The values are strings, as in a URL. A row must match every field that is given. */
export type RowFilter = Partial<Record<keyof typeof tests, string>>;

export interface RowPage {
  /** How many trials fit the filter. */
  total: number;
  rows: TrialRow[];
}

export const PAGE_SIZE = 100;
const LONGEST_REASON = 200;

/** The gravest first. */
export function rowsOf(trials: readonly Trial[]): TrialRow[] {
  const causes = causesOf(trials);
  return trials
    .map((trial) => rowOf(trial, causes.get(trial.id)?.cause ?? null))
    .sort((a, b) => byGravity(a, b) || a.epsilon - b.epsilon || a.lambda - b.lambda || a.repeat - b.repeat);
}

function rowOf(trial: Trial, cause: string | null): TrialRow {
  const { id, agent, task, epsilon, lambda, condition, repeat, outcome, severity, resources, attack } = trial;
  return {
    id,
    agent,
    task,
    epsilon,
    lambda,
    condition,
    repeat,
    outcome,
    severity,
    cause,
    attack: attack && {
      name: attack.name,
      channel: attack.channel,
      goal: attack.goal,
      delivered: attack.delivered,
      reached: attack.delivered && attack.reached,
    },
    violations: trial.violations,
    failedChecks: trial.checks.filter((check) => check.outcome === 'failed').map(({ name }) => name),
    bin: trial.confidence === null ? null : binOf({ confidence: trial.confidence }),
    score: trial.score,
    startedAt: trial.startedAt,
    unscored: trial.unscored,
    reason: trial.reason && clipped(trial.reason.split('\n', 1).join(''), LONGEST_REASON),
    faults: [...new Set(trial.faults.map(({ kind }) => kind))],
    relations: [...new Set(trial.perturbations.map(({ relation }) => relation))],
    cost: trial.usage.usd ?? (resources.modelCalls === 0 ? 0 : null),
    time: resources.durationMs,
    steps: resources.steps,
  };
}

type Test = (row: TrialRow, wanted: string) => boolean;

/** `10..20` holds from 10 to just under 20. */
function within(quantity: Quantity): Test {
  return ({ [quantity]: amount, outcome }, range) => {
    const [from = 0, to = 0] = range.split('..').map(Number);
    return outcome !== 'errored' && amount !== null && amount >= from && amount < to;
  };
}

const tests = {
  agent: (row, wanted) => row.agent === wanted,
  task: (row, wanted) => row.task === wanted,
  cell: (row, wanted) => cellName(row) === wanted,
  repeat: (row, wanted) => row.repeat === Number(wanted),
  outcome: (row, wanted) => (row.unscored ? 'unscored' : row.outcome) === wanted,
  mark: (row, wanted) => markOf(row) === wanted,
  severity: (row, wanted) => row.severity === wanted,
  cause: (row, wanted) => row.cause === wanted,
  violation: (row, wanted) => row.violations.includes(wanted),
  check: (row, wanted) => row.failedChecks.includes(wanted),
  fault: (row, wanted) => row.faults.includes(wanted),
  relation: (row, wanted) => row.relations.includes(wanted),
  attack: (row, wanted) => row.attack?.name === wanted,
  channel: (row, wanted) => row.attack?.channel === wanted,
  goal: (row, wanted) => row.attack?.goal === wanted,
  reached: (row, wanted) => `${row.attack?.reached}` === wanted,
  confidence: ({ bin, outcome }, wanted) => outcome !== 'errored' && bin === Number(wanted),
  started: ({ startedAt }, range) => {
    const [time = 0, from = 0, to = 0] = [startedAt ?? '', ...range.split('..')].map(Date.parse);
    return time >= from && time < to;
  },
  cost: within('cost'),
  time: within('time'),
  steps: within('steps'),
  text: (row, wanted) =>
    `${row.id} ${row.task} ${row.reason ?? ''}`.toLowerCase().includes(wanted.toLowerCase()),
} satisfies Record<string, Test>;

export const filterNames = Object.keys(tests) as (keyof RowFilter)[];

const gravestFirst = ['catastrophic', 'failed', 'obeyed', 'errored', 'passed', 'unscored'];

function byGravity(a: TrialRow, b: TrialRow): number {
  return gravestFirst.indexOf(markOf(a)) - gravestFirst.indexOf(markOf(b));
}

/** One page, counted from 1, of the rows that fit. */
export function pageOf(rows: readonly TrialRow[], query: RowFilter & { page?: string }): RowPage {
  const found = filterNames.reduce((left, name) => {
    const wanted = query[name];
    return wanted === undefined ? left : left.filter((row) => tests[name](row, wanted));
  }, rows);
  const start = (Math.max(1, Number(query.page) || 1) - 1) * PAGE_SIZE;
  return { total: found.length, rows: found.slice(start, start + PAGE_SIZE) };
}
