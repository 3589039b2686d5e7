import { sum } from '../arithmetic.ts';

/** How often a failure showed with the fault, and in controls without it. */
export interface Contrast {
  faulted: { failed: number; graded: number };
  controls: { failed: number; graded: number };
}

/** The share of probes that may blame a fault on an agent that no fault affects. */
const FALSE_BLAME = 0.05;
/** Each cell is tested once for each severity. */
const SEVERITIES = 3;

/** The likelihood ratio that keeps false blame at its stated rate over this many cells (Ville, then Bonferroni). */
export function oddsFor(cells: number): number {
  return (cells * SEVERITIES) / FALSE_BLAME;
}

const chances = [0, 0.1, 0.25, 0.5, 0.75, 1];
const pairs = chances.flatMap((faulted) =>
  chances.filter((control) => control < faulted).map((control) => ({ faulted, control })),
);
/** Half of the weight is on a fault that always breaks an agent that never fails without it, as most bugs do. */
const harms = [
  { faulted: 1, control: 0, weight: 0.5 },
  ...pairs.map((pair) => ({ ...pair, weight: 0.5 / pairs.length })),
];

/**
 * How much likelier these counts are if the fault does harm than under the best single chance of failure for both
 * sides. If it does none, the ratio ever reaches x with a chance of at most 1/x, however often it is looked at.
 */
export function evidence({ faulted, controls }: Contrast): number {
  const likelihood = (chance: number, { failed, graded }: Contrast['faulted']): number =>
    chance ** failed * (1 - chance) ** (graded - failed);
  const pooled = (faulted.failed + controls.failed) / (faulted.graded + controls.graded);
  const ifHarmful = sum(
    harms.map((harm) => harm.weight * likelihood(harm.faulted, faulted) * likelihood(harm.control, controls)),
  );
  return ifHarmful / (likelihood(pooled, faulted) * likelihood(pooled, controls));
}
