import { type Random, seededRandom, shuffle } from '../../core/random.ts';
import { exceeds, mean, squaredDeviations, sum } from '../measure/arithmetic.ts';
import { type Reading, strataOf } from './readings.ts';

export interface Slide {
  /** `too-few-runs`: no order of so few comparable runs could have shown one. */
  verdict: 'slide' | 'none' | 'too-few-runs';
  /** The mean change from one run to the next, like for like. Null if no two runs can be compared. */
  perRun: number | null;
  /** The most runs that can be compared with each other, and how many a verdict takes. */
  runs: number;
  runsNeeded: number;
}

/** Units that the same runs have. `excess` is each run's sum of distances from the units' own means. */
interface Cohort {
  runs: number[];
  units: number;
  excess: Map<number, number>;
}

/** The test ends once this many shuffles are as steep as the true order (Besag and Clifford, 1991). */
const ENOUGH = 20;

/**
 * Whether the readings get worse from run to run, wrongly saying so with a chance of about `tail` at most. It is a
 * permutation test that moves whole runs, so neither trials that share draws nor a model's bad day can fool it.
 */
export function slideIn(readings: readonly Reading[], better: 'higher' | 'lower', tail: number): Slide {
  const cohorts = cohortsOf(strataOf(readings));
  const runs = Math.max(0, ...cohorts.map((cohort) => cohort.runs.length));
  const runsNeeded = fewestRuns(tail);
  const real = isSteep(cohorts, better === 'lower' ? 1 : -1, tail, seededRandom('slide'));
  const verdict = real ? 'slide' : runs < runsNeeded ? 'too-few-runs' : 'none';
  return { verdict, perRun: slope(cohorts), runs, runsNeeded };
}

function cohortsOf(strata: readonly Reading[][]): Cohort[] {
  const cohorts = new Map<string, Cohort>();
  for (const stratum of strata) {
    const runs = stratum.map(({ run }) => run);
    const cohort = cohorts.get(runs.join()) ?? { runs, units: 0, excess: new Map<number, number>() };
    cohorts.set(runs.join(), cohort);
    cohort.units++;
    // Measured from the first, so that equal values leave exactly nothing.
    const values = stratum.map(({ value }) => value - (stratum[0]?.value ?? 0));
    const centre = mean(values) ?? 0;
    for (const [i, run] of runs.entries())
      cohort.excess.set(run, (cohort.excess.get(run) ?? 0) + (values[i] ?? 0) - centre);
  }
  return [...cohorts.values()];
}

function isSteep(cohorts: readonly Cohort[], sign: 1 | -1, tail: number, random: Random): boolean {
  const runs = [...new Set(cohorts.flatMap((cohort) => cohort.runs))].sort((a, b) => a - b);
  const varied = cohorts.filter(({ excess }) => [...excess.values()].some((amount) => amount !== 0));
  const steepness = (order: readonly number[]): number => {
    let total = 0;
    for (const { excess } of varied) {
      let rank = 0;
      for (const run of order) {
        const amount = excess.get(run);
        if (amount !== undefined) total += sign * amount * rank++;
      }
    }
    return total;
  };
  const seen = steepness(runs);
  let asSteep = 0;
  for (let shuffles = 0; shuffles < ENOUGH / tail; shuffles++)
    if (!exceeds(seen, steepness(shuffle(random, runs))) && ++asSteep === ENOUGH) return false;
  return true;
}

/** By least squares, with a level of its own for each unit. */
function slope(cohorts: readonly Cohort[]): number | null {
  const spread = sum(cohorts.map(({ runs, units }) => units * squaredDeviations(runs)));
  const lean = sum(cohorts.flatMap(({ excess }) => [...excess].map(([run, amount]) => run * amount)));
  return spread === 0 ? null : Number((lean / spread).toFixed(12)) + 0;
}

/** The fewest runs whose steepest order is rarer than `tail`. */
function fewestRuns(tail: number): number {
  let [runs, orders] = [1, 1];
  while (orders * tail <= 1) orders *= ++runs;
  return runs;
}
