import { InputError } from '../../core/errors.ts';
import type { Trial } from '../../core/trial.ts';
import type { Result } from './importer.ts';

/** τ-bench's own tolerance for a reward of 1. */
const TOLERANCE = 1e-6;

export const isFull = (score: number): boolean => Math.abs(score - 1) <= TOLERANCE;

/** On a scale such as 1 to 5, nothing says where a pass begins. */
export const isOffScale = (score: number): boolean => score > 1 + TOLERANCE;

type Grade = Pick<Trial, 'outcome' | 'reason' | 'unscored'>;

export function gradeOf(
  { outcome, score, reason, task, file }: Result,
  threshold: number | undefined,
): Grade {
  if (outcome === 'errored') return { outcome, reason: reason ?? 'The source records an error.' };
  if (typeof score !== 'number' || (outcome && threshold === undefined)) {
    if (!outcome)
      return { outcome: 'errored', unscored: true, reason: reason ?? 'The source gives it no outcome.' };
    return {
      outcome,
      reason: outcome === 'passed' ? null : (reason ?? 'The source records a failure, and no reason.'),
    };
  }
  if (threshold === undefined && isOffScale(score)) {
    throw new InputError(
      `task "${task}" has a score of ${score}, so scores do not run from 0 to 1. Give the least that passes with --threshold.`,
      { file },
    );
  }
  // A sum such as 0.7 + 0.1 falls a hair short of the 0.8 that it stands for.
  if (threshold === undefined ? isFull(score) : score >= threshold - 1e-12)
    return { outcome: 'passed', reason: null };
  return {
    outcome: 'failed',
    reason: reason ?? `The score was ${score}, and a pass needs ${threshold ?? 1}.`,
  };
}
