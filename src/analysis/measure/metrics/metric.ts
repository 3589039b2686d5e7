import { seededRandom, shuffle } from '../../../core/random.ts';
import type { Design } from '../../../core/run.ts';
import type { Trial } from '../../../core/trial.ts';
import { quantile, sum } from '../arithmetic.ts';
import type { AgentCells } from '../cells.ts';
import { groupBy } from '../grouping.ts';
import { type Bounds, clopperPearson, independentDraws } from '../interval.ts';

/** A metric that had data. */
interface Measured {
  value: number;
  /** With the chance `tail` left beyond each end. */
  bounds(tail: number): Bounds;
}

interface Missing {
  value: null;
  /** What would provide it, as a sentence. */
  needs: string;
}

export type MetricValue = Measured | Missing;

export type Metric = (agent: AgentCells, design: Design) => MetricValue;

export function missing(needs: string): Missing {
  return { value: null, needs };
}

const RESAMPLES = 1000;
/** Above this many tasks, they are shuffled into this many bundles, and the bundles are resampled. */
const MOST_BUNDLES = 200;

type Row = readonly number[];

/** A figure that depends only on sums over tasks, so resampling never goes back to the trials. */
interface Statistic {
  /** Each task's terms. */
  rows: readonly Row[];
  /** The figure, from the sums of the terms. Not finite where a resample has none. */
  of(totals: Row): number;
  /** The narrowest bounds that the number of trials allows, however well the tasks agree. */
  atLeast(value: number, tail: number): Bounds;
}

/**
 * A figure from 0 to 1, with a percentile bootstrap over tasks (Efron, 1979). That alone has no width for one task
 * or for tasks that agree, so each end is moved out to `atLeast` where that is further.
 */
export function overTasks({ rows, of, atLeast }: Statistic): Measured {
  const value = of(totalOf(rows));
  return {
    value,
    bounds(tail: number): Bounds {
      const figures = resampled(bundled(rows), of);
      const least = atLeast(value, tail);
      return {
        low: Math.max(0, Math.min(value, least.low, quantile(figures, tail) ?? value)),
        high: Math.min(1, Math.max(value, least.high, quantile(figures, 1 - tail) ?? value)),
      };
    },
  };
}

/** For rows of a total and a count. */
export function ratio([total = 0, count = 0]: Row): number {
  return total / count;
}

function totalOf(rows: readonly Row[]): number[] {
  const totals = (rows[0] ?? []).map(() => 0);
  for (const row of rows) for (let i = 0; i < row.length; i++) totals[i] = (totals[i] ?? 0) + (row[i] ?? 0);
  return totals;
}

function bundled(rows: readonly Row[]): readonly Row[] {
  if (rows.length <= MOST_BUNDLES) return rows;
  const dealt = shuffle(seededRandom('bundles'), rows);
  const edge = (bundle: number): number => Math.floor((bundle * rows.length) / MOST_BUNDLES);
  return Array.from({ length: MOST_BUNDLES }, (_, i) => totalOf(dealt.slice(edge(i), edge(i + 1))));
}

/** From the least up. */
function resampled(rows: readonly Row[], of: Statistic['of']): number[] {
  const [first = [], ...others] = rows;
  if (others.every((row) => row.every((term, i) => term === first[i]))) return [];
  const random = seededRandom('bootstrap');
  const draw = (): Row => rows[Math.floor(random() * rows.length)] ?? first;
  return Array.from({ length: RESAMPLES }, () => of(totalOf(rows.map(draw))))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
}

export function byTask<Item extends Trial>(trials: readonly Item[]): Item[][] {
  return [...groupBy(trials, ({ task }) => task).values()];
}

/** The mean of a score from 0 to 1 over one or more trials, from any cells. */
export function trialMean<Item extends Trial>(
  trials: readonly Item[],
  score: (trial: Item) => number,
): Measured {
  return overTasks({
    rows: byTask(trials).map((own) => [sum(own.map(score)), own.length]),
    of: ratio,
    atLeast: (value, tail) => clopperPearson(value, independentDraws(trials), tail),
  });
}
