import type { Redact } from '../../core/secrets.ts';
import { listed } from '../../core/text.ts';
import { traitsOf } from '../../env/services/index.ts';
import { Journal } from '../../record/journal.ts';
import { redactorOf } from '../../spec/secrets.ts';
import type { Spec } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { blankTrial } from '../trial/summary.ts';

/** A trial that has lost this many workers may be what kills them. */
const mostLosses = 5;

/** Tracks the attempts that workers have begun, and decides whether to retry a trial whose worker was lost. */
export class Attempts {
  readonly journal: Journal;
  readonly #spec: Spec;
  #redact: Redact | undefined;

  constructor(spec: Spec, dir: string) {
    this.journal = new Journal(dir);
    this.#spec = spec;
  }

  /** The number of the attempt to make, or an errored record where there must not be another. */
  next(planned: PlannedTrial, asked: number): number | TrialRecord {
    const begun = this.journal.latest(planned.key.id);
    if (begun < asked) return asked;
    const shared = Object.entries(traitsOf(this.#spec.services)).flatMap(([name, { precious }]) =>
      precious ? `"${name}"` : [],
    );
    if (shared.length === 0 && begun - asked + 1 < mostLosses) return begun + 1;
    const why =
      shared.length > 0
        ? `its worker was lost, and it may have written to the shared service ${listed(shared, 'or')}`
        : `${mostLosses} workers in a row were lost while they ran it`;
    const reason = `${why}, so it was not run again. To do so, resume with --rerun-errored.`;
    this.#redact ??= redactorOf(this.#spec);
    return this.#redact({ trial: blankTrial(planned, begun, reason), steps: [] });
  }
}
