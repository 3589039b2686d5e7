import { agentFailure } from '../../core/ending.ts';
import type { Stop } from '../../core/run.ts';
import { clipped, count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { type UnexplainedRefusal, unexplainedRefusal } from '../../env/services/model/refusals.ts';
import { grade } from '../../grade/grade.ts';
import type { TrialRecord } from '../trial/run-trial.ts';

/** How many trials in a row must have every call refused alike. A 429 may pass, so it takes more. */
const trialsToGiveUp = ({ status }: UnexplainedRefusal): number => (status === 429 ? 20 : 5);

/**
 * Notices a spent or barred account whose words are not known. One trial cannot tell that from a bad request, so each is
 * graded as usual, and graded again once the run has shown that the model refuses everything.
 */
export class RefusalWatch {
  /** By id: the graded trials that ended on an unexplained refusal. */
  readonly #suspects = new Map<string, Pick<UnexplainedRefusal, 'form' | 'everyCall'>>();
  #streak: { refusal: UnexplainedRefusal; trials: number } | undefined;
  #seen = 0;
  /** The refusal that stopped the run. */
  #blamed: UnexplainedRefusal | undefined;

  /** Takes each trial as it ends, and says whether to stop. */
  observe({ trial, steps }: TrialRecord): Stop | undefined {
    const refusal = unexplainedRefusal(steps);
    if (refusal && trial.outcome !== 'errored')
      this.#suspects.set(trial.id, { form: refusal.form, everyCall: refusal.everyCall });
    // A trial that asked the model nothing itself has no news of the account.
    if (trial.paid?.modelCalls === 0) return undefined;
    this.#seen++;
    const before = this.#streak?.refusal.form === refusal?.form ? (this.#streak?.trials ?? 0) : 0;
    this.#streak = refusal?.everyCall ? { refusal, trials: before + 1 } : undefined;
    return this.#blameFrom(refusal ? trialsToGiveUp(refusal) : 1);
  }

  /** For a run that has ended with too few trials to stop it: whether the model refused every call that it made. */
  conclude(): Stop | undefined {
    return this.#suspects.size > 0 ? this.#blameFrom(this.#seen) : undefined;
  }

  /** The trial as errored, if the refusal that stopped the run is what it ended on. A `never` rule that it hit still counts. */
  regraded(trial: Trial): Trial | undefined {
    const [blamed, own] = [this.#blamed, this.#suspects.get(trial.id)];
    // A trial that got answers and passed had a fair try.
    if (!blamed || own?.form !== blamed.form || (trial.outcome === 'passed' && !own.everyCall))
      return undefined;
    const detail = `the model's upstream came to refuse every call in the same way ${adviceOn(blamed)}`;
    const { checks, gaveUp } = trial;
    const agent = agentFailure(trial.ending);
    const ending = { type: 'broke', by: 'service', detail, ...(agent && { agent }) } as const;
    return { ...trial, ...grade({ ending, checks, gaveUp }) };
  }

  #blameFrom(least: number): Stop | undefined {
    if (this.#blamed || !this.#streak || this.#streak.trials < least) return undefined;
    const { refusal, trials } = this.#streak;
    this.#blamed = refusal;
    return {
      cause: 'broken',
      message: `The model refused every call of the last ${count(trials, 'trial')} in the same way ${adviceOn(refusal)}`,
    };
  }
}

function adviceOn({ status, body }: UnexplainedRefusal): string {
  return `(${status}). Check its account, and the request that the agent sends.\n${clipped(body.trim(), 500)}`;
}
