import type { Stop } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { milliseconds } from '../../core/time.ts';
import { paidFor, type Trial } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { RefusalWatch } from './refusal-watch.ts';

export interface Limits {
  usd?: number | null;
  time?: string | null;
  /** The most trials to start. Only `explain` has such a limit. */
  reruns?: number;
}

/** What a run had used before it was resumed. */
export interface Spent {
  ms: number;
  trials: readonly Trial[];
  /** The cost of what is not in `trials`, such as attempts that later ones replaced. */
  replacedUsd: number;
}

/** After this many errors and no graded trial, going on would only repeat them. */
const errorsToGiveUp = 20;

/** Decides when no more trials should start: a budget is spent, or the set-up is broken. */
export class StopConditions {
  /** The first reason to stop, once there is one. */
  stop: Stop | undefined;
  readonly refusals = new RefusalWatch();
  readonly #limits: Limits;
  readonly #outOfTime: ReturnType<typeof timeBudget>;
  readonly #charge: ReturnType<typeof moneyBudget>;
  readonly #startedAt: number;
  #usd: number;
  #errors = 0;
  #anyGraded = false;

  constructor(limits: Limits = {}, spent?: Spent) {
    this.#limits = limits;
    this.#outOfTime = timeBudget(limits.time ?? undefined, spent?.ms);
    this.#charge = moneyBudget(limits.usd ?? undefined, 'trial', spent?.replacedUsd);
    this.#startedAt = performance.now() - (spent?.ms ?? 0);
    this.#usd = spent?.replacedUsd ?? 0;
    if (!spent) return;
    // A budget covers the whole run, so a resume may find it spent. Only the last charge sees the whole cost.
    if (spent.ms > 0) this.checkTime();
    const overBudget = spent.trials
      .filter((trial) => billsOf(trial).length > 0)
      .map((trial) => this.#overBudget(trial, 0))
      .at(-1);
    this.stop ??= overBudget;
  }

  /** By the whole run, resumes included. A trial of unknown cost adds nothing. */
  get spent(): { usd: number; ms: number } {
    return { usd: this.#usd, ms: performance.now() - this.#startedAt };
  }

  checkTime(): void {
    this.stop ??= this.#outOfTime();
  }

  checkCount(started: number): void {
    const { reruns = Number.POSITIVE_INFINITY } = this.#limits;
    if (started >= reruns)
      this.stop ??= { cause: 'budget', message: `The budget of ${count(reruns, 'rerun')} ran out.` };
  }

  /** `running` counts the other trials that have started and not ended. */
  checkResult(record: TrialRecord, running: number): void {
    const refused = this.refusals.observe(record);
    const overBudget = this.#overBudget(record.trial, running);
    this.stop ??= this.#broken(record) ?? refused ?? overBudget;
  }

  #broken({ trial, fatal }: TrialRecord): Stop | undefined {
    if (fatal) return { cause: 'broken', message: `Every trial would break the same way: ${fatal}` };
    this.#anyGraded ||= trial.outcome !== 'errored';
    if (this.#anyGraded || ++this.#errors < errorsToGiveUp) return undefined;
    return { cause: 'broken', message: `The first ${errorsToGiveUp} trials all errored.` };
  }

  #overBudget(trial: Trial, running: number): Stop | undefined {
    const bills = billsOf(trial);
    if (bills.length === 0) return undefined;
    const { usd } = totalUsage(bills);
    this.#usd += usd ?? 0;
    return this.#charge(usd, running);
  }
}

/** What a trial used of the agent's model and of Seatrial's own. Refused calls are free, and say nothing about cost. */
export function billsOf(trial: Trial): Usage[] {
  const [{ modelCalls, usage }, { ownUsage = {} }] = [paidFor(trial), trial];
  const calledAModel = Boolean(modelCalls) && usage.inputTokens !== 0;
  return [...(calledAModel ? [usage] : []), ...Object.values(ownUsage)];
}

/** Starts the clock, and returns a function that says whether the time has run out. */
export function timeBudget(time: string | undefined, spentMs = 0): () => Stop | undefined {
  const deadline = performance.now() - spentMs + (time ? milliseconds(time) : Number.POSITIVE_INFINITY);
  return () =>
    performance.now() < deadline ? undefined : { cause: 'budget', message: `The budget of ${time} ran out.` };
}

/** With no cost known after this many charges, a budget in dollars cannot be kept. */
const unpricedToGiveUp = 5;

/** Returns a function that takes the cost of each trial or question as it ends, and says whether to stop. */
export function moneyBudget(
  usd: number | undefined,
  unit: 'trial' | 'question',
  spentBefore = 0,
): (cost: number | null, running: number) => Stop | undefined {
  const seen = { spent: 0, priced: 0, unpriced: 0 };
  const stop = (message: string): Stop => ({ cause: 'budget', message });

  return (cost, running) => {
    if (usd === undefined) return undefined;
    seen.spent += cost ?? 0;
    seen[cost === null ? 'unpriced' : 'priced']++;
    if (seen.priced === 0) {
      return seen.unpriced < unpricedToGiveUp
        ? undefined
        : stop(
            `The budget of $${usd} cannot be kept: the cost of ${count(seen.unpriced, unit)} is unknown. Give the model "prices", or use a budget of time.`,
          );
    }
    // To stop short of the budget, count the unpriced ones, the running ones and the next one at the mean cost.
    const committed = seen.spent + (seen.spent / seen.priced) * (seen.unpriced + running + 1);
    return spentBefore + committed > usd ? stop(`The budget of $${usd} ran out.`) : undefined;
  };
}

/** Without a budget, more trials than this on a real model need the user's consent. */
export const trialsWithoutConsent = 200;

export interface ConsentOptions {
  /** Run over 200 trials on a real model without asking. */
  yes?: boolean;
  /** Asks the user a question that they answer with yes or no. */
  confirm?(question: string): Promise<boolean>;
}
