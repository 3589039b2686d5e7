import type { Trial } from '../../core/trial.ts';
import { isGraded } from './cells.ts';

export interface ConfidentTrial extends Trial {
  confidence: number;
}

export const CONFIDENCE_NEEDED =
  'Report a confidence through "output.confidence" or a module\'s return, or set "confidence: ask".';

/** The graded trials in which the agent stated its chance of success. */
export function withConfidence(trials: readonly Trial[]): ConfidentTrial[] {
  return trials.filter((trial): trial is ConfidentTrial => trial.confidence !== null && isGraded(trial));
}
