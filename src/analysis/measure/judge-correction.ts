import { agentFailure } from '../../core/ending.ts';
import type { Calibration, Judge } from '../../core/judge.ts';
import type { Trial } from '../../core/trial.ts';
import { mean, sum } from './arithmetic.ts';
import { type Cell, isGraded } from './cells.ts';
import { clopperPearson, type Interval, TAIL } from './interval.ts';
import { isInformative, shareOf } from './judge-accuracy.ts';

/** A judge's verdicts in one role. `wanted` is the verdict that passes: yes under `expect`, no under `never`. */
interface Verdicts {
  judge: Judge;
  wanted: boolean;
  /** How many there are, and how many of them passed. */
  given: number;
  passed: number;
}

/** The judges that these trials' grades rest on. */
export function verdictsIn(
  trials: readonly Pick<Trial, 'outcome' | 'checks'>[],
  judges: readonly Judge[] = [],
): Verdicts[] {
  if (judges.length === 0) return [];
  const byId = new Map(judges.map((judge) => [judge.fingerprint.rubric, judge]));
  const found = new Map<string, Verdicts>();
  for (const { judged, outcome } of trials.filter(isGraded).flatMap(({ checks }) => checks)) {
    const judge = judged && byId.get(judged.id);
    if (!judged || !judge) continue;
    const wanted = judged.holds === (outcome === 'passed');
    const key = `${judged.id} ${wanted}`;
    const own = found.get(key) ?? { judge, wanted, given: 0, passed: 0 };
    found.set(key, { ...own, given: own.given + 1, passed: own.passed + Number(outcome === 'passed') });
  }
  return [...found.values()];
}

/** The calibration with a passing trial as its positive. */
export function towardPassing({ judge: { calibration }, wanted }: Verdicts): Calibration | null {
  return calibration && !wanted
    ? { ...calibration, positives: calibration.negatives, negatives: calibration.positives }
    : calibration;
}

/** The share of trials that truly pass the judge's check. Null if it is uncalibrated. */
export function correctedCheck(verdicts: Verdicts): Interval | Refusal | null {
  const calibration = towardPassing(verdicts);
  return calibration && roganGladen(verdicts.passed / verdicts.given, verdicts.given, calibration);
}

/**
 * The cell's true pass^1. Null unless exactly one calibrated judge bears on it. Any other is taken at its word.
 * With `ungradedPass`, trials that errored or never ran count as true passes or true failures.
 */
export function correctedPass(
  cell: Cell,
  judges: readonly Judge[] | undefined,
  { ungradedPass, tail = TAIL }: { ungradedPass?: boolean; tail?: number } = {},
): Interval | Refusal | null {
  const [only, another] = verdictsIn(cell.trials, judges).filter(({ judge }) => judge.calibration);
  const calibration = only && !another && towardPassing(only);
  if (!only || !calibration) return null;
  // A grade that does not depend on the judge is known. It enters as the chance that the judge would pass such a trial,
  // which the correction turns back into exactly 0 or 1.
  const [ifPassed, ifFailed] = [
    shareOf(calibration.positives).value,
    1 - shareOf(calibration.negatives).value,
  ];
  const known = (passed: boolean): number => (passed ? ifPassed : ifFailed);
  const worth = (trial: Trial): number =>
    dependsOn(only.judge, trial) ? Number(trial.outcome === 'passed') : known(trial.outcome === 'passed');

  const byTask = cell.tasks.map(({ trials, planned, graded }) => [
    ...trials.filter(isGraded).map(worth),
    ...(ungradedPass === undefined ? [] : Array<number>(planned - graded).fill(known(ungradedPass))),
  ]);
  const seen = mean(byTask.flatMap((values) => mean(values) ?? [])) ?? 0;
  return roganGladen(seen, sum(byTask.map(({ length }) => length)), calibration, tail);
}

function dependsOn({ fingerprint: { rubric } }: Judge, { checks, ending }: Trial): boolean {
  return (
    !agentFailure(ending) &&
    checks.some(({ judged }) => judged?.id === rubric) &&
    checks.every(({ judged, outcome }) => judged?.id === rubric || outcome === 'passed')
  );
}

/** An upper bound on the share of the cell's trials that its calibrated judges wrongly passed. */
export function mostFalsePasses({ trials }: Cell, judges: readonly Judge[] | undefined): number {
  const graded = trials.filter(isGraded).length;
  return sum(
    verdictsIn(trials, judges).map((verdicts) => {
      const [calibration, corrected] = [towardPassing(verdicts), correctedCheck(verdicts)];
      if (!calibration || !corrected) return 0;
      const trulyFailing = typeof corrected === 'string' ? 1 : 1 - corrected.low;
      return (verdicts.given / graded) * trulyFailing * (1 - shareOf(calibration.negatives).low);
    }),
  );
}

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
