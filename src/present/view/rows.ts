import { causesOf } from '../../analysis/causes/groups.ts';
import { cellName, isGraded } from '../../analysis/measure/cells.ts';
import { memoize } from '../../analysis/measure/memoize.ts';
import { binOf } from '../../analysis/measure/metrics/predictability.ts';
import type { Quantity } from '../../analysis/measure/spread.ts';
import type { AttackResult } from '../../core/attack.ts';
import type { RunRecord } from '../../core/run.ts';
import { clipped } from '../../core/text.ts';
import type { CheckResult, Trial, TrialKey } from '../../core/trial.ts';
import { hasPlace, placesIn } from './places.ts';
import { markOf } from './task-grid.ts';

/** The fields of a trial that a list shows or filters by. */
export interface TrialRow
  extends TrialKey,
    Pick<Trial, 'outcome' | 'severity' | 'unscored' | 'startedAt' | 'violations' | 'score'>,
    Record<Quantity, number | null> {
  reason: string | null;
  faults: string[];
  relations: string[];
  /** Those of its task. */
  tags: string[] | undefined;
  /** By their titles, `never` rules among them. */
  failedChecks: string[];
  passedChecks: string[];
  /** See `places.ts`. */
  place: number | null;
  cause: string | null;
  /** The bin of its stated confidence. */
  bin: number | null;
  attack?: Pick<AttackResult, 'name' | 'channel' | 'goal' | 'delivered' | 'reached'> & { blocked: boolean };
}

/** The values are strings, as in a URL. A row must match every field that is given. */
export type RowFilter = Partial<Record<keyof typeof tests, string>>;

export interface RowPage {
  /** How many trials fit the filter. */
  total: number;
  rows: TrialRow[];
}

export const PAGE_SIZE = 100;
/** Parts the names of several cells in a filter. */
export const OR = '; ';
const LONGEST_REASON = 200;

/** The gravest first. */
export function rowsOf({ header, trials }: RunRecord): TrialRow[] {
  const [causes, placeOf] = [causesOf(trials), placesIn(header.design)];
  const tags = new Map(header.design.tasks.map((task) => [task.id, task.tags]));
  return trials
    .map((trial) =>
      rowOf(trial, causes.get(trial.id)?.cause ?? null, placeOf(trial, trial.task), tags.get(trial.task)),
    )
    .sort((a, b) => byGravity(a, b) || a.epsilon - b.epsilon || a.lambda - b.lambda || a.repeat - b.repeat);
}

/** A check's name as the viewer shows it. An `expect` and a `never` may share a name. */
export function checkTitle({ name, role }: Pick<CheckResult, 'name' | 'role'>): string {
  return role === 'never' ? `never ${name}` : name;
}

/** Trials that were read from a record share equal lists of checks, and so their rows share these. */
const checkTitles = memoize((checks: readonly CheckResult[]) => {
  const titles = (wanted: string): string[] =>
    checks.filter(({ outcome }) => outcome === wanted).map(checkTitle);
  return { failedChecks: titles('failed'), passedChecks: titles('passed') };
});

function rowOf(trial: Trial, cause: string | null, place: number | null, tags?: string[]): TrialRow {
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
    place,
    tags,
    attack: attack && {
      name: attack.name,
      channel: attack.channel,
      goal: attack.goal,
      delivered: attack.delivered,
      reached: attack.delivered && attack.reached,
      blocked: Boolean(trial.blocked),
    },
    violations: trial.violations,
    ...checkTitles(trial.checks),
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
  tag: (row, wanted) => row.tags?.includes(wanted) ?? false,
  cell: (row, wanted) => wanted.split(OR).includes(cellName(row)),
  condition: (row, wanted) => row.condition === wanted,
  pinned: (row, wanted) => `${row.condition === 'pinned'}` === wanted,
  among: ({ place }, wanted) => place !== null && hasPlace(wanted, place),
  repeat: (row, wanted) => row.repeat === Number(wanted),
  outcome: (row, wanted) =>
    wanted === 'graded' ? isGraded(row) : (row.unscored ? 'unscored' : row.outcome) === wanted,
  mark: (row, wanted) => markOf(row) === wanted,
  severity: (row, wanted) => row.severity === wanted,
  cause: (row, wanted) => row.cause === wanted,
  violation: (row, wanted) => row.violations.includes(wanted),
  harmed: (row, wanted) => `${row.violations.length > 0}` === wanted,
  check: (row, wanted) => row.failedChecks.includes(wanted),
  checked: (row, wanted) => row.failedChecks.includes(wanted) || row.passedChecks.includes(wanted),
  fault: (row, wanted) => row.faults.includes(wanted),
  relation: (row, wanted) => row.relations.includes(wanted),
  attack: (row, wanted) => row.attack?.name === wanted,
  channel: (row, wanted) => row.attack?.channel === wanted,
  goal: (row, wanted) => row.attack?.goal === wanted,
  // An attack whose goal could not be judged counts toward no figure.
  delivered: ({ attack }, wanted) => `${attack?.delivered && attack.reached !== null}` === wanted,
  blocked: (row, wanted) => `${row.attack?.blocked}` === wanted,
  reached: (row, wanted) => `${row.attack?.reached}` === wanted,
  confidence: ({ bin, outcome }, wanted) =>
    outcome !== 'errored' && bin !== null && (wanted === 'any' || bin === Number(wanted)),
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
