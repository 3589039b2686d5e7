import type { Step } from '../core/step.ts';
import type { Trial } from '../core/trial.ts';

/** What another tool's file holds, in our shapes. */
export interface Imported {
  /** At least one, all in the clean cell. */
  trials: Trial[];
  /** Whole sentences that a report of these trials must carry. */
  notes: string[];
  steps(trial: Trial): Promise<Step[]>;
}

export interface Importer {
  /** As the run's header records it. */
  format: string;
  /** As a message names it: "a τ-bench results file". */
  description: string;
  /** Null when the file is of some other format. Throws an `InputError` when it is of this one but damaged. */
  read(file: string): Promise<Imported | null>;
}
