import type { Calibration } from '../../core/judge.ts';
import { isInformative, shareOf } from './accuracy.ts';
import { clopperPearson, type Interval, TAIL } from './interval.ts';

/** Why a rate cannot be corrected, each as a clause. */
export const refusals = {
  chance: 'the judge did no better than chance on its labels',
  misfit: "the judge's verdicts here fit no true rate, given how it did on its labels",
} as const;

export type Refusal = keyof typeof refusals;

/**
 * The true rate behind the share of yeses that a judge gave in `size` verdicts (Rogan and Gladen, 1978).
 *
 * At the true rate θ, seen − θ·sensitivity − (1 − θ)(1 − specificity) is 0 but for chance. The interval holds each θ at
 * which that is plausible, by the three Clopper–Pearson intervals added in squares (Zou and Donner's MOVER, 2008).
 */
export function roganGladen(
  seen: number,
  size: number,
  calibration: Pick<Calibration, 'positives' | 'negatives'>,
  tail = TAIL,
): Interval | Refusal {
  if (!isInformative(calibration)) return 'chance';
  const [yes, no] = [shareOf(calibration.positives, tail), shareOf(calibration.negatives, tail)];
  const [least, most] = [1 - no.value, yes.value];

  function testsAt(rate: number): Record<'tooLow' | 'tooHigh', (truth: number) => boolean> {
    const { low, high } = clopperPearson(rate, size, tail);
    const excess = (truth: number): number => rate - truth * most - (1 - truth) * least;
    return {
      tooLow: (truth) =>
        excess(truth) >
        Math.hypot(rate - low, truth * (yes.high - yes.value), (1 - truth) * (no.value - no.low)),
      tooHigh: (truth) =>
        -excess(truth) >
        Math.hypot(high - rate, truth * (yes.value - yes.low), (1 - truth) * (no.high - no.value)),
    };
  }

  const asSeen = testsAt(seen);
  if (asSeen.tooLow(1) || asSeen.tooHigh(0)) return 'misfit';
  // A share beyond what the judge gives a perfect agent is luck, and must not narrow the interval.
  const rate = Math.min(most, Math.max(least, seen));
  const { tooLow, tooHigh } = rate === seen ? asSeen : testsAt(rate);
  const value = (rate - least) / (most - least);
  return { value, low: edge(0, value, tooLow), high: edge(1, value, tooHigh) };
}

/** Where `rejected` stops holding, on the way from `outside` to `inside`. */
function edge(outside: number, inside: number, rejected: (truth: number) => boolean): number {
  if (!rejected(outside)) return outside;
  let [out, within] = [outside, inside];
  while (Math.abs(out - within) > 1e-9) {
    const middle = (out + within) / 2;
    if (rejected(middle)) out = middle;
    else within = middle;
  }
  return out;
}
