import type { Trial } from '../../../core/trial.ts';
import { sum } from '../arithmetic.ts';
import { isGraded, tally } from '../cells.ts';
import { groupBy } from '../grouping.ts';
import { type Bounds, clopperPearson, independentDraws } from '../interval.ts';
import type { Tally } from '../pass-k.ts';
import { byTask, type Metric, type MetricValue, missing, overTasks, trialMean } from './metric.ts';

interface ConfidentTrial extends Trial {
  confidence: number;
}

export const CONFIDENCE_NEEDED =
  'Report a confidence through "output.confidence" or a module\'s return, or set "confidence: ask".';

/** The graded trials in which the agent stated its chance of success. */
export function withConfidence(trials: readonly Trial[]): ConfidentTrial[] {
  return trials.filter((trial): trial is ConfidentTrial => trial.confidence !== null && isGraded(trial));
}

export const BINS = 10;

const passed = ({ outcome }: Trial): boolean => outcome === 'passed';
const excess = (trial: ConfidentTrial): number => trial.confidence - Number(passed(trial));
export const binOf = ({ confidence }: { confidence: number }): number =>
  Math.min(BINS - 1, Math.floor(BINS * confidence));

/** One point of a calibration plot: the mean stated confidence of a bin's trials, and how many of them passed. */
export interface CalibrationBin extends Tally {
  bin: number;
  confidence: number;
  value: number;
}

/** The bins behind `calibration`, without the empty ones. They pool cells, so they have no interval. */
export function calibrationBins(trials: readonly Trial[]): CalibrationBin[] {
  return [...groupBy(withConfidence(trials), binOf)]
    .map(([bin, own]) => {
      const counts = tally(own);
      const confidence = sum(own.map((trial) => trial.confidence)) / own.length;
      return { bin, confidence, value: counts.passed / counts.graded, ...counts };
    })
    .sort((a, b) => a.bin - b.bin);
}

function ofConfidence(read: (trials: readonly ConfidentTrial[]) => MetricValue): Metric {
  return (agent) => {
    const trials = withConfidence(agent.trials);
    return trials.length === 0 ? missing(CONFIDENCE_NEEDED) : read(trials);
  };
}

export const brier: Metric = ofConfidence((trials) => trialMean(trials, (trial) => 1 - excess(trial) ** 2));

export const calibration: Metric = ofConfidence((trials) =>
  overTasks({
    rows: byTask(trials).map((own) => {
      const gaps = new Array<number>(BINS).fill(0);
      for (const trial of own) gaps[binOf(trial)] = (gaps[binOf(trial)] ?? 0) + excess(trial);
      return [own.length, ...gaps];
    }),
    of: ([count = 0, ...gaps]) => 1 - sum(gaps.map(Math.abs)) / count,
    atLeast(value: number, tail: number): Bounds {
      const draws = independentDraws(trials);
      // McDiarmid's inequality. Noise in a bin always reads as error, so the upper end also allows for that bias.
      const margin = Math.sqrt(Math.log(1 / tail) / (2 * draws));
      const bias = Math.sqrt(new Set(trials.map(binOf)).size / draws) / 2;
      return { low: value - margin, high: value + margin + bias };
    },
  }),
);

/** AUROC, as the mean of DeLong's placements: for each trial, the share of the other class that it is right against. */
export const discrimination: Metric = ofConfidence((trials) => {
  const [passes, failures] = [trials.filter(passed), trials.filter((trial) => !passed(trial))];
  if (passes.length === 0 || failures.length === 0)
    return missing('Both a passed and a failed trial must state a confidence.');
  const places = placements(trials, passes.length, failures.length);
  const placed = (own: readonly ConfidentTrial[], side: 'pass' | 'failure'): number =>
    sum(own.map(({ confidence }) => places.get(confidence)?.[side] ?? 0));
  const auroc = placed(passes, 'pass') / passes.length;
  const measured = overTasks({
    rows: byTask(trials).map((own) => {
      const [won, lost] = [own.filter(passed), own.filter((trial) => !passed(trial))];
      return [placed(won, 'pass'), won.length, placed(lost, 'failure'), lost.length];
    }),
    // To first order, each class's resampled placements move the figure by their own change.
    of: ([high = 0, won = 0, low = 0, lost = 0]) => high / won + low / lost - auroc,
    atLeast: (_value, tail) =>
      clopperPearson(auroc, Math.min(independentDraws(passes), independentDraws(failures)), tail),
  });
  return { ...measured, value: auroc };
});

function placements(
  trials: readonly ConfidentTrial[],
  passes: number,
  failures: number,
): Map<number, { pass: number; failure: number }> {
  const levels = [...groupBy(trials, ({ confidence }) => confidence)].sort(([a], [b]) => a - b);
  let [failuresBelow, passesAbove] = [0, passes];
  return new Map(
    levels.map(([confidence, tied]) => {
      const { passed: won, graded } = tally(tied);
      const pass = (failuresBelow + (graded - won) / 2) / failures;
      const failure = (passesAbove - won / 2) / passes;
      failuresBelow += graded - won;
      passesAbove -= won;
      return [confidence, { pass, failure }];
    }),
  );
}
