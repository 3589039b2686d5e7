import type { Calibration, RowCount } from '../../core/judge.ts';
import type { Usage } from '../../core/trial.ts';
import type { Accuracy } from './accuracy.ts';
import { sum } from './arithmetic.ts';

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
