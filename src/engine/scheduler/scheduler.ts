import { setMaxListeners } from 'node:events';
import { header } from '../../core/headers.ts';
import type { Step } from '../../core/step.ts';
import type { Outcome, Trial } from '../../core/trial.ts';
import { causeOf } from '../../env/services/model/refusals.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { OwnLoad } from './own-load.ts';
import type { StopConditions } from './stop-conditions.ts';

/** Decides which trials to run. The sweep, the probe, explain and replay are each one. */
export interface Strategy {
  /**
   * Called whenever there is room for another trial. Returns the trial; or a promise, to be asked again when that
   * resolves; or undefined if it needs the result of a running trial first. With none running, undefined means it is done.
   */
  next(): TrialRequest | Promise<void> | undefined;
}

export interface TrialRequest {
  planned: PlannedTrial;
  attempt: number;
  /** Must save the trial before it returns. It is not called for a trial that was cancelled or never started. */
  onResult(record: TrialRecord): void;
}

/** Runs trials, on this machine or through a queue. */
export interface Executor {
  /** The most trials to hand over at once. It changes as workers come and go. */
  readonly capacity: number;
  /** How many of the trials handed over have begun. */
  readonly busy: number;
  /** Notes for every report of these trials. */
  readonly notes: readonly string[];
  /** Whether commands run in the sandbox. Undefined where that is up to each worker. */
  readonly confined: boolean | undefined;
  /** The record's `attempt` may be later than the one asked for. If `signal` aborts, discard the record. */
  run(planned: PlannedTrial, attempt: number, signal: AbortSignal): Promise<TrialRecord>;
  /** Says that a trial is on disk, so that no other copy need be kept. */
  saved?(trial: Trial): void;
  /** Call it once no trial is running. */
  close(): Promise<void>;
}

export interface ExecutorOptions {
  /** Trials at once, in place of the spec's `concurrency`. With a queue: the most, over all workers. */
  concurrency?: number;
  /** A `redis://` or `rediss://` address. Workers that serve it run the trials, and none runs here. */
  queue?: string;
  onWarning?(warning: string): void;
}

/** How far a run has got. The counts include trials from before a resume. */
export interface Progress extends Record<Outcome, number> {
  planned: number;
  /** Set once a run's sweep is over. The counts are then those of its probe. */
  probing?: true;
}

export interface SchedulerOptions extends ExecutorOptions {
  /** Stops the work. Running trials are cancelled; those of a sweep can be resumed. */
  signal?: AbortSignal;
  /** Called once before the first trial, and after each. */
  onProgress?(progress: Progress): void;
}

/** The end of a trial is not the only event: with time, a pause ends, workers join and a budget runs out. */
const pollMs = 50;

/** Runs a strategy's trials on an executor, as fast as the model's rate limit allows, until a stop condition is met. */
export class Scheduler {
  readonly conditions: StopConditions;
  readonly progress: Progress = { planned: 0, passed: 0, failed: 0, errored: 0 };
  /** How long trials have waited with none at work, as in a queue with no worker. */
  idleMs = 0;
  readonly #executor: Executor;
  readonly #options: SchedulerOptions;
  readonly #throttle: Throttle;
  /** Workers on a queue have threads of their own. */
  readonly #ownLoad: OwnLoad | undefined;
  readonly #cancel = new AbortController();
  readonly #signal: AbortSignal;
  #started = 0;
  #running = 0;
  /** The first trials start however small the time budget is, so that a run always has a result. */
  #isFirstBatch = true;
  #failure: { error: unknown } | undefined;
  #wake = (): void => {};

  constructor(executor: Executor, conditions: StopConditions, options: SchedulerOptions) {
    this.conditions = conditions;
    this.#executor = executor;
    this.#options = options;
    this.#throttle = new Throttle(executor, options.onWarning);
    this.#ownLoad = options.queue === undefined ? new OwnLoad() : undefined;
    this.#signal = AbortSignal.any([this.#cancel.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, this.#signal);
  }

  /** True once no more trials will start. Those that are running still finish, since they are paid for. */
  get stopped(): boolean {
    return this.conditions.stop !== undefined || this.#signal.aborted;
  }

  /** How many trials have started and not ended. */
  get running(): number {
    return this.#running;
  }

  /** How many trials may run at once. */
  get capacity(): number {
    return this.#throttle.limit;
  }

  /** Resolves when the strategy is done or the scheduler has stopped. Budgets and throttling carry over to the next call. */
  async run(strategy: Strategy): Promise<void> {
    const timer = setInterval(() => this.#poll(), pollMs);
    try {
      await this.#dispatch(strategy);
    } catch (error) {
      this.#fail(error);
    }
    // An error is thrown only after every other trial has ended its processes.
    while (this.#running > 0) await this.#nextEvent();
    clearInterval(timer);
    if (this.#failure) throw this.#failure.error;
  }

  /** Cancels the running trials, and starts no more. */
  cancel(): void {
    this.#cancel.abort();
  }

  /** Those of these trials that a refusing account is now known to have spoilt, graded again. The caller stores them. */
  regrade(trials: Iterable<Trial>): Trial[] {
    const regraded = [...trials].flatMap((before) => {
      const after = this.conditions.refusals.regraded(before);
      if (!after) return [];
      this.progress[before.outcome]--;
      this.progress[after.outcome]++;
      return after;
    });
    if (regraded.length > 0) this.reportProgress();
    return regraded;
  }

  reportProgress(): void {
    this.#options.onProgress?.({ ...this.progress });
  }

  async #dispatch(strategy: Strategy): Promise<void> {
    let request: TrialRequest | undefined;
    while (!this.stopped) {
      if (!request && this.#running < this.#throttle.limit) {
        const next = strategy.next();
        if (next instanceof Promise) {
          await next;
          continue;
        }
        if (!next && this.#running === 0) return;
        request = next;
      }
      if (request) {
        // Budgets are checked only when a trial is wanted, so that work that is complete never counts as stopped.
        this.conditions.checkCount(this.#started);
        if (!this.#isFirstBatch) this.conditions.checkTime();
        if (this.stopped) return;
      }
      if (request && this.#throttle.allows(this.#running) && (this.#ownLoad?.allows(this.#running) ?? true)) {
        void this.#start(request);
        request = undefined;
      } else await this.#nextEvent();
    }
  }

  async #start({ planned, attempt, onResult }: TrialRequest): Promise<void> {
    this.#started++;
    this.#running++;
    try {
      const record = await this.#executor.run(planned, attempt, this.#signal);
      if (this.#signal.aborted) return;
      this.#throttle.observe(record.steps);
      onResult(record);
      this.#executor.saved?.(record.trial);
      this.progress[record.trial.outcome]++;
      this.reportProgress();
      this.conditions.checkResult(record, this.#running - 1);
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#running--;
      this.#wake();
    }
  }

  #poll(): void {
    // Trials in a queue that no worker has begun might wait for ever.
    if (this.#running > 0 && this.#executor.busy === 0) {
      this.idleMs += pollMs;
      this.conditions.checkTime();
      if (this.stopped) this.cancel();
    }
    this.#wake();
  }

  #nextEvent(): Promise<void> {
    this.#isFirstBatch = false;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.cancel();
  }
}

const longestPauseMs = 60_000;

/**
 * Slows down when a real model answers 429. Each trial that meets one halves the number that may run at once, and
 * pauses new trials for as long as the reply asks. Each trial without one raises the number by one.
 */
class Throttle {
  readonly #executor: Executor;
  readonly #warn: ExecutorOptions['onWarning'];
  #allowed = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;

  constructor(executor: Executor, warn: ExecutorOptions['onWarning']) {
    this.#executor = executor;
    this.#warn = warn;
  }

  /** How many trials may run at once. */
  get limit(): number {
    return Math.min(this.#allowed, this.#executor.capacity);
  }

  allows(running: number): boolean {
    return running < this.limit && performance.now() >= this.#pausedUntil;
  }

  observe(steps: readonly Step[]): void {
    // An injected 429 has no `real` reply, and a replayed one says nothing about the model's load today.
    const refusal = steps.findLast(
      ({ kind, real, replayed }) =>
        kind === 'model' && !replayed && real?.status === 429 && causeOf(real) !== 'request',
    )?.real;
    this.#allowed = refusal ? Math.ceil(this.limit / 2) : this.#allowed + 1;
    if (!refusal) return;
    if (this.#pausedUntil === 0)
      this.#warn?.("The model's own endpoint is answering 429, so new trials start more slowly.");
    const askedMs =
      Number(header(refusal.headers, 'retry-after-ms')) ||
      1000 * Number(header(refusal.headers, 'retry-after'));
    this.#pausedUntil = performance.now() + Math.min(askedMs || 1000, longestPauseMs);
  }
}
