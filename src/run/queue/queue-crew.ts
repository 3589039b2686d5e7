import { pause } from '../../core/time.ts';
import type { Trial } from '../../core/trial.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import { takesTurns } from '../../spec/shared-state.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';
import type { Crew, CrewOptions } from '../crew.ts';
import { type Credentials, credentialsOf } from './credentials.ts';
import { Dispatch } from './dispatch.ts';
import { Line } from './line.ts';
import { beatMs, type ToCoordinator } from './messages.ts';
import { Offers } from './offers.ts';
import { Workforce } from './workforce.ts';

type Options = CrewOptions & { queue: string };

/** The coordinator: it has workers run the trials, and needs no key, sandbox or service of its own. */
export class QueueCrew implements Crew {
  readonly notes = [];
  readonly confined = undefined;
  readonly #line: Line;
  readonly #run: string;
  readonly #name = crypto.randomUUID();
  readonly #most: number;
  readonly #credentials: Credentials;
  readonly #offers: Offers;
  readonly #dispatch: Dispatch;
  readonly #workforce: Workforce;
  readonly #closing = new AbortController();
  #started = false;

  static async open(loaded: LoadedSpec, run: { id: string; dir: string }, options: Options): Promise<Crew> {
    return new QueueCrew(await Line.open(options.queue, options.onWarning), loaded, run, options);
  }

  private constructor(line: Line, loaded: LoadedSpec, run: { id: string; dir: string }, options: Options) {
    this.#line = line;
    this.#run = run.id;
    // A fixed `listen` port is on each worker's own loopback, so that is left to the worker.
    this.#most = takesTurns(loaded.spec) ? 1 : (options.concurrency ?? Number.POSITIVE_INFINITY);
    this.#credentials = credentialsOf(loaded);
    this.#offers = new Offers(line, this.#credentials.fingerprint, run.id, loaded.spec);
    this.#dispatch = new Dispatch(line, this.#offers, loaded.spec, run);
    this.#workforce = new Workforce(line, loaded.file, options.onWarning);
  }

  get width(): number {
    return Math.max(1, Math.min(this.#workforce.width, this.#most));
  }

  get busy(): number {
    return this.#dispatch.busy;
  }

  async run(planned: PlannedTrial, attempt: number, signal: AbortSignal): Promise<TrialRecord> {
    // Not before now, by when the run's folder is locked: two coordinators must never speak for one run.
    if (!this.#started) this.#dispatch.chore(this.#coordinate());
    while (this.#dispatch.size >= this.#most && !signal.aborted) await pause(20, signal);
    return this.#dispatch.run(planned, attempt, signal);
  }

  saved(trial: Trial): void {
    this.#dispatch.saved(trial);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    const lastWords = async (): Promise<void> => {
      await this.#dispatch.idle();
      await this.#offers.close();
      if (this.#started) await this.#line.announce({ type: 'over', run: this.#run });
    };
    await this.#line.briefly(lastWords());
    this.#line.close();
  }

  async #coordinate(): Promise<void> {
    this.#started = true;
    await this.#line.asCoordinator(this.#run, (message) => this.#dispatch.chore(this.#hear(message)));
    while (!this.#closing.signal.aborted) {
      if (this.#line.up) {
        await this.#line.announce({
          type: 'open',
          run: this.#run,
          fingerprint: this.#credentials.fingerprint,
          coordinator: this.#name,
        });
        this.#workforce.beat();
        await this.#dispatch.beat();
      }
      await pause(beatMs, this.#closing.signal);
    }
  }

  async #hear(message: ToCoordinator): Promise<unknown> {
    const { worker } = message;
    switch (message.type) {
      case 'beat':
        this.#workforce.heard(worker, message.width);
        return this.#dispatch.heard(worker, message.trials);
      case 'bye':
        this.#workforce.left(worker);
        return this.#dispatch.left(worker);
      case 'other': {
        const reason = this.#workforce.turnAway(worker, this.#credentials.manifest, message.manifest);
        return this.#line.tellWorker(worker, {
          type: 'unfit',
          run: this.#run,
          coordinator: this.#name,
          reason,
        });
      }
      case 'ask':
        return this.#dispatch.grant(message.trial, worker);
      case 'done':
        return this.#dispatch.collect(message.trial, message.attempt, worker);
    }
  }
}
