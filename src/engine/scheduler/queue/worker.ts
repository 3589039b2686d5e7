import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { Worker } from 'bullmq';
import { unconfinableKind } from '../../../agents/index.ts';
import { HarnessError, InputError } from '../../../core/errors.ts';
import { listed } from '../../../core/text.ts';
import { pause, within } from '../../../core/time.ts';
import type { Trial } from '../../../core/trial.ts';
import { readState } from '../../../record/bodies.ts';
import { fileWatch } from '../../../spec/code.ts';
import type { LoadedSpec } from '../../../spec/spec.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import type { RunContext } from '../../trial/context.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';
import { LocalExecutor, withRunContext } from '../executors.ts';
import type { Executor } from '../scheduler.ts';
import { QueueConnection } from './connection.ts';
import {
  type Announcement,
  beatMs,
  type Identity,
  identityOf,
  type Offer,
  packResult,
  queuePrefix,
  type Result,
  silentBeats,
  type ToWorker,
  withSecretsRestored,
} from './messages.ts';

export interface WorkerOptions {
  /** A `redis://` or `rediss://` address. Whoever can write to it can run commands on this machine. */
  queue: string;
  /** Trials at once, in place of the spec's `concurrency`. */
  concurrency?: number;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  /** Leave when a run that it served is over. */
  once?: boolean;
  /** Makes it finish the running trials, and leave. */
  leave?: AbortSignal;
  /** Makes it cancel the running trials, and leave. */
  signal?: AbortSignal;
  onReady?(worker: { name: string; width: number; queue: string }): void;
  onJoin?(run: string): void;
  onTrial?(trial: Trial): void;
  onWarning?(warning: string): void;
}

/** Runs the trials that coordinators with the same spec offer, until told to leave. */
export async function runWorker(loaded: LoadedSpec, options: WorkerOptions): Promise<void> {
  const identity = identityOf(loaded);
  const connection = await QueueConnection.open(options.queue, options.onWarning);
  await withRunContext(loaded, undefined, (runContext) =>
    serve(runContext, connection, identity, options),
  ).finally(() => connection.close());
}

async function serve(
  runContext: RunContext,
  connection: QueueConnection,
  { manifest, fingerprint, files }: Identity,
  options: WorkerOptions,
): Promise<void> {
  const name = `${hostname()}-${process.pid}-${crypto.randomUUID().slice(0, 4)}`;
  const executor = new LocalExecutor(runContext, undefined, options.concurrency);
  const broken = new AbortController();
  const done = new AbortController();
  const signal = AbortSignal.any([broken.signal, ...(options.signal ? [options.signal] : [])]);
  const leaving = AbortSignal.any([signal, done.signal, ...(options.leave ? [options.leave] : [])]);
  setMaxListeners(0, signal);
  const context: WorkerContext = { name, connection, runContext, executor, signal, onTrial: options.onTrial };
  const changedFiles = fileWatch(files, runContext.dir);
  const sessions = new Map<string, WorkerSession>();
  const refusedBy = new Set<string>();
  const running = new Set<Promise<void>>();
  let failure: { error: unknown } | undefined;

  function sessionFor(run: string): WorkerSession {
    if (!sessions.has(run)) options.onJoin?.(run);
    const session = sessions.get(run) ?? new WorkerSession(run, context);
    sessions.set(run, session);
    return session;
  }

  async function take(offer: Offer): Promise<void> {
    const changed = changedFiles();
    if (changed.length > 0)
      throw new InputError(`${listed(changed)} changed since this worker started. Start it again.`);
    await sessionFor(offer.run).take(withSecretsRestored(offer, runContext.spec));
  }

  function onAnnouncement(message: Announcement): void {
    const { run } = message;
    if (message.type === 'over') {
      if (sessions.has(run) && options.once) done.abort();
      if (running.size === 0) sessions.delete(run);
    } else if (message.fingerprint === fingerprint)
      sessionFor(run)
        .answer(leaving.aborted ? running.size : executor.capacity)
        .catch(() => {});
    else if (!refusedBy.has(message.coordinator))
      void connection.tellCoordinator(run, { type: 'other', worker: name, manifest });
  }

  await connection.asWorker(name, (message) => {
    if (message.type !== 'unfit') return sessions.get(message.run)?.onMessage(message);
    refusedBy.add(message.coordinator);
    options.onWarning?.(`This worker cannot serve run ${message.run}: ${message.reason} here.`);
  });
  await connection.onAnnouncement(onAnnouncement);
  const worker = new Worker<Offer>(
    fingerprint,
    async ({ data }) => {
      if (leaving.aborted) return;
      const work = take(data).catch((error: unknown) => {
        failure ??= { error };
        broken.abort();
      });
      running.add(work);
      await work.then(() => running.delete(work));
    },
    // A job that stalls is dropped, not delivered again: its coordinator decides what follows.
    {
      connection: connection.redis,
      prefix: queuePrefix,
      concurrency: executor.capacity,
      maxStalledCount: 0,
      runRetryDelay: 500,
    },
  ).on('error', () => {});
  options.onReady?.({ name, width: executor.capacity, queue: connection.address });

  if (!leaving.aborted) await new Promise((resolve) => leaving.addEventListener('abort', resolve));
  const closed = worker.close().catch(() => {});
  await Promise.all(running);
  await executor.close();
  const byes = [...sessions.keys()].map((run) =>
    connection.tellCoordinator(run, { type: 'bye', worker: name }),
  );
  await connection.briefly(Promise.all([closed, ...byes]));
  await connection.briefly(worker.disconnect());
  if (failure) throw failure.error;
}

/** A worker that is leaving waits this long for Redis to take a result. */
const longestWaitMs = 600_000;

/** What a worker's sessions share. */
interface WorkerContext {
  name: string;
  connection: QueueConnection;
  runContext: RunContext;
  executor: Executor;
  /** Aborts when running trials are to be cancelled. */
  signal: AbortSignal;
  onTrial?(trial: Trial): void;
}

interface Held {
  attempt: number;
  cancel: AbortController;
  /** Kept until the coordinator has saved it, in case Redis loses it. */
  result?: { packed: Buffer; states: string[]; sentAt: number };
}

/** One worker's part in one run. */
class WorkerSession {
  readonly #run: string;
  readonly #context: WorkerContext;
  readonly #asking = new Map<string, (attempt: number | null) => void>();
  readonly #held = new Map<string, Held>();
  /** The initial states that the coordinator has. */
  readonly #delivered = new Set<string>();

  constructor(run: string, context: WorkerContext) {
    this.#run = run;
    this.#context = context;
  }

  /** Runs an offered trial, if the coordinator still wants it. */
  async take({ planned }: Offer): Promise<void> {
    const { runContext, executor, signal, onTrial } = this.#context;
    const { id } = planned.key;
    const attempt = this.#held.has(id) || this.#asking.has(id) ? null : await this.#ask(id);
    if (attempt === null) return;
    const task = planned.task ?? runContext.spec.tasks.find((each) => each.id === planned.key.task);
    if (!task) throw new HarnessError(`the queue offered a task that the spec lacks: "${planned.key.task}"`);

    const held: Held = { attempt, cancel: new AbortController() };
    const cancel = (): void => held.cancel.abort();
    setMaxListeners(0, held.cancel.signal);
    this.#held.set(id, held);
    signal.addEventListener('abort', cancel);
    if (signal.aborted) cancel();
    const record = await executor
      .run({ ...planned, task } satisfies PlannedTrial, attempt, held.cancel.signal)
      .finally(() => signal.removeEventListener('abort', cancel));
    if (held.cancel.signal.aborted) return void this.#held.delete(id);
    held.result = this.#pack(record);
    onTrial?.(record.trial);
    await this.#send(id, held);
  }

  onMessage(message: Exclude<ToWorker, { type: 'unfit' }>): void {
    if (message.type !== 'forget') {
      this.#asking.get(message.trial)?.(message.type === 'go' ? message.attempt : null);
      return;
    }
    const held = this.#held.get(message.trial);
    if (message.saved) for (const hash of held?.result?.states ?? []) this.#delivered.add(hash);
    held?.cancel.abort();
    this.#held.delete(message.trial);
  }

  /** Answers the coordinator's beat, and sends again each result that it has been slow to save. */
  async answer(width: number): Promise<void> {
    const { name: worker, connection } = this.#context;
    await connection.tellCoordinator(this.#run, {
      type: 'beat',
      worker,
      width,
      trials: [...this.#held.keys()],
    });
    for (const [id, held] of this.#held)
      if (held.result && performance.now() - held.result.sentAt > 2 * beatMs) await this.#send(id, held);
  }

  async #ask(trial: string): Promise<number | null> {
    const { name: worker, connection, signal } = this.#context;
    const answer = new Promise<number | null>((resolve) => this.#asking.set(trial, resolve));
    const ask = async (): Promise<number | null> =>
      (await connection.tellCoordinator(this.#run, { type: 'ask', worker, trial })) > 0 ? answer : null;
    while (!connection.up && !signal.aborted) await pause(beatMs / 10, signal);
    const answered = await within(ask(), silentBeats * beatMs, signal);
    this.#asking.delete(trial);
    return answered?.value ?? null;
  }

  #pack({ trial, steps, fatal }: TrialRecord): Held['result'] {
    const { name: worker, runContext, executor } = this.#context;
    const states = Object.values(trial.initialState ?? {}).filter((hash) => !this.#delivered.has(hash));
    // The run's header cannot say how each worker confines an agent.
    const agent = runContext.spec.agents[trial.agent];
    const unconfined = !executor.confined && agent && !unconfinableKind(agent) ? executor.notes : [];
    const warnings = [...(trial.warnings ?? []), ...unconfined];
    const result: Result = {
      trial: { ...trial, worker, ...(warnings.length > 0 && { warnings }) },
      steps,
      fatal: fatal && `${fatal} (on worker ${worker})`,
      states: Object.fromEntries(
        states.map((hash) => [hash, readState(runContext.supervisor.scratch, hash)]),
      ),
    };
    return { packed: packResult(result), states, sentAt: 0 };
  }

  async #send(trial: string, { attempt, result }: Held): Promise<void> {
    const { name: worker, connection, signal } = this.#context;
    if (!result) return;
    result.sentAt = performance.now();
    const sent = Promise.all([
      connection.keepResult(this.#run, trial, attempt, result.packed),
      connection.tellCoordinator(this.#run, { type: 'done', worker, trial, attempt }),
    ]);
    await within(sent, longestWaitMs, signal);
  }
}
