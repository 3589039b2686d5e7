import type { Calibration, RowCount } from '../../core/judge.ts';
import type { Usage } from '../../core/usage.ts';
import { sum } from './arithmetic.ts';
import { type Interval, proportion, TAIL } from './interval.ts';

/** How a judge did against the labels. */
export interface Accuracy {
  rows: number;
  /** How often it says yes where the rubric holds, and no where it does not. */
  sensitivity: Interval;
  specificity: Interval;
  agreement: Interval;
  /** Cohen's. Its bounds are those of `agreement`, with chance agreement taken as known, so they are approximate. */
  kappa: Interval;
  /** The share of rows that got the same verdict every time. Null if each was asked once. */
  stability: Interval | null;
  /** False when sensitivity + specificity ≤ 1: its verdicts then say nothing, and no rate can be corrected. */
  informative: boolean;
}

export function shareOf({ rows, hits }: RowCount, tail = TAIL): Interval {
  return proportion(hits, rows, tail);
}

export function isInformative({
  positives,
  negatives,
}: Pick<Calibration, 'positives' | 'negatives'>): boolean {
  return positives.hits / positives.rows + negatives.hits / negatives.rows > 1 + 1e-9;
}

export function accuracyOf(calibration: Calibration): Accuracy {
  const { positives, negatives, steady } = calibration;
  const rows = positives.rows + negatives.rows;
  const agreement = shareOf({ rows, hits: positives.hits + negatives.hits });
  const labelledYes = positives.rows / rows;
  const judgedYes = (positives.hits + negatives.rows - negatives.hits) / rows;
  const byChance = labelledYes * judgedYes + (1 - labelledYes) * (1 - judgedYes);
  const beyondChance = (share: number): number => Math.max(-1, (share - byChance) / (1 - byChance));
  return {
    rows,
    sensitivity: shareOf(positives),
    specificity: shareOf(negatives),
    agreement,
    kappa: {
      value: beyondChance(agreement.value),
      low: beyondChance(agreement.low),
      high: beyondChance(agreement.high),
    },
    stability: steady && shareOf(steady),
    informative: isInformative(calibration),
  };
}

/** What `calibrate` found. */
export interface Calibrated extends Accuracy {
  format: number;
  name: string;
  rubric: string;
  model: string;
  /** Where the result is kept. */
  file: string;
  /** The rows where the rubric holds, and those where it does not. */
  positives: number;
  negatives: number;
  repeats: number;
  /** Rows with a verdict against their label, and the judge's reason for it. */
  disagreements: { line: number | null; label: boolean; verdicts: boolean[]; reason: string }[];
  /** Rows with no label, and replies with no verdict. Neither is in any figure. */
  unlabelled: number;
  unreadable: number;
  usage: Usage;
  warnings: string[];
}

/**
 * A run asks a judge once, so a row counts by the share of its verdicts that were right, and not by their majority.
 * Asking again adds no rows.
 */
export function calibrationOf(
  rows: readonly { label: boolean; verdicts: readonly boolean[] }[],
  repeats: number,
): Calibration {
  const judged = rows.filter(({ verdicts }) => verdicts.length > 0);
  function labelled(wanted: boolean): RowCount {
    const own = judged.filter(({ label }) => label === wanted);
    const right = own.map(
      ({ verdicts }) => verdicts.filter((verdict) => verdict === wanted).length / verdicts.length,
    );
    return { rows: own.length, hits: Number(sum(right).toFixed(9)) };
  }
  const again = judged.filter(({ verdicts }) => verdicts.length > 1);
  const hits = again.filter(({ verdicts }) => new Set(verdicts).size === 1).length;
  return {
    positives: labelled(true),
    negatives: labelled(false),
    steady: again.length > 0 ? { rows: again.length, hits } : null,
    repeats,
  };
}
