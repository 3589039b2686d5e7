import { basename } from 'node:path';
import { sum } from '../../../analysis/measure/arithmetic.ts';
import { listed, shellWord } from '../../../core/text.ts';
import { pause } from '../../../core/time.ts';
import type { Trial } from '../../../core/trial.ts';
import { takesTurns } from '../../../spec/services.ts';
import type { LoadedSpec } from '../../../spec/spec.ts';
import { specNames } from '../../../spec/spec-file.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import { differences, type Manifest } from '../../run/manifest.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';
import type { Executor, ExecutorOptions } from '../scheduler.ts';
import { QueueConnection } from './connection.ts';
import { Dispatcher } from './dispatcher.ts';
import { beatMs, Heartbeats, type Identity, identityOf, type ToCoordinator } from './messages.ts';

type Options = ExecutorOptions & { queue: string };

/** The coordinator: it has workers run the trials, and needs no key, sandbox or service of its own. */
export class QueueExecutor implements Executor {
  readonly notes = [];
  readonly confined = undefined;
  readonly #connection: QueueConnection;
  readonly #run: string;
  readonly #name = crypto.randomUUID();
  readonly #limit: number;
  readonly #identity: Identity;
  readonly #dispatcher: Dispatcher;
  readonly #workers: WorkerPool;
  readonly #closing = new AbortController();
  #started = false;

  static async open(
    loaded: LoadedSpec,
    run: { id: string; dir: string },
    options: Options,
  ): Promise<Executor> {
    return new QueueExecutor(
      await QueueConnection.open(options.queue, options.onWarning),
      loaded,
      run,
      options,
    );
  }

  private constructor(
    connection: QueueConnection,
    loaded: LoadedSpec,
    run: { id: string; dir: string },
    options: Options,
  ) {
    this.#connection = connection;
    this.#run = run.id;
    // A fixed `listen` port is on each worker's own loopback, so that is left to the worker.
    this.#limit = takesTurns(loaded.spec) ? 1 : (options.concurrency ?? Number.POSITIVE_INFINITY);
    this.#identity = identityOf(loaded);
    this.#dispatcher = new Dispatcher(connection, this.#identity.fingerprint, loaded.spec, run);
    this.#workers = new WorkerPool(connection, loaded.file, options.onWarning);
  }

  get capacity(): number {
    return Math.max(1, Math.min(this.#workers.width, this.#limit));
  }

  get busy(): number {
    return this.#dispatcher.busy;
  }

  async run(planned: PlannedTrial, attempt: number, signal: AbortSignal): Promise<TrialRecord> {
    // Start only now that the run's folder is locked, so that a run never has two coordinators.
    if (!this.#started) this.#dispatcher.inBackground(this.#coordinate());
    return this.#dispatcher.run(planned, attempt, signal);
  }

  saved(trial: Trial): void {
    this.#dispatcher.saved(trial);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    const signOff = async (): Promise<void> => {
      await this.#dispatcher.close();
      if (this.#started) await this.#connection.announce({ type: 'over', run: this.#run });
    };
    await this.#connection.briefly(signOff());
    this.#connection.close();
  }

  async #coordinate(): Promise<void> {
    this.#started = true;
    await this.#connection.asCoordinator(this.#run, (message) =>
      this.#dispatcher.inBackground(this.#onMessage(message)),
    );
    while (!this.#closing.signal.aborted) {
      if (this.#connection.up) {
        await this.#connection.announce({
          type: 'open',
          run: this.#run,
          fingerprint: this.#identity.fingerprint,
          coordinator: this.#name,
        });
        this.#workers.beat();
        await this.#dispatcher.beat();
      }
      await pause(beatMs, this.#closing.signal);
    }
  }

  async #onMessage(message: ToCoordinator): Promise<unknown> {
    const { worker } = message;
    switch (message.type) {
      case 'beat':
        this.#workers.heard(worker, message.width);
        return this.#dispatcher.heard(worker, message.trials);
      case 'bye':
        this.#workers.left(worker);
        return this.#dispatcher.left(worker);
      case 'other': {
        const reason = this.#workers.reject(worker, this.#identity.manifest, message.manifest);
        return this.#connection.tellWorker(worker, {
          type: 'unfit',
          run: this.#run,
          coordinator: this.#name,
          reason,
        });
      }
      case 'ask':
        return this.#dispatcher.grant(message.trial, worker);
      case 'done':
        return this.#dispatcher.collect(message.trial, message.attempt, worker);
    }
  }
}

/** How long a run waits without a worker before it warns. */
const beatsBeforeWarning = 3;

/** The workers of one run, as its coordinator knows them. */
export class WorkerPool {
  /** How many trials they can run at once. */
  width = 0;
  readonly #workers = new Heartbeats<number>();
  readonly #workerCommand: string;
  readonly #warn: (warning: string) => void;
  #beatsAlone = 0;

  constructor(
    connection: QueueConnection,
    specFile: string | null,
    warn: (warning: string) => void = () => {},
  ) {
    const name = specFile && basename(specFile);
    const spec = name && !specNames.includes(name) ? ` ${shellWord(name)}` : '';
    this.#workerCommand = `seatrial worker${spec} --queue ${connection.address}`;
    this.#warn = warn;
  }

  heard(worker: string, width: number): void {
    this.width += width - (this.#workers.get(worker) ?? 0);
    this.#workers.heard(worker, width);
  }

  left(worker: string): void {
    this.width -= this.#workers.get(worker) ?? 0;
    this.#workers.remove(worker);
  }

  /** Tells the user why a worker gets nothing, and returns that reason. */
  reject(worker: string, ours: Manifest, theirs: Manifest): string {
    const names = differences(ours, theirs);
    const shown = names.length > 6 ? [...names.slice(0, 5), `${names.length - 5} more`] : names;
    const reason = `${listed(shown)} ${names.length > 1 ? 'differ' : 'differs'}`;
    this.#warn(`Worker ${worker} gets no trials: ${reason} there.`);
    return reason;
  }

  beat(): void {
    const gone = this.#workers.beat();
    for (const [worker] of gone) this.#warn(`Worker ${worker} has gone silent.`);
    this.width -= sum(gone.map(([, width]) => width));
    this.#beatsAlone = this.#workers.size > 0 ? 0 : this.#beatsAlone + 1;
    if (this.#beatsAlone === beatsBeforeWarning)
      this.#warn(`Waiting for a worker. Start one beside this spec: ${this.#workerCommand}`);
  }
}
