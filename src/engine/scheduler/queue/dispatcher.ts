import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import { count } from '../../../core/text.ts';
import type { Trial } from '../../../core/trial.ts';
import { writeState } from '../../../record/bodies.ts';
import type { Spec, Task } from '../../../spec/spec.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';
import { blankTrial } from '../../trial/summary.ts';
import { Attempts } from '../attempts.ts';
import type { QueueConnection } from './connection.ts';
import { Heartbeats, type Offer, queuePrefix, unpackResult, withSecretsNamed } from './messages.ts';

/** A trial that has been handed over, and has no result yet. */
interface Pending {
  planned: PlannedTrial;
  asked: number;
  resolve(record: TrialRecord): void;
  reject(error: unknown): void;
}

/** Decides who begins which attempt at a trial, and which result counts. */
export class Dispatcher {
  readonly #connection: QueueConnection;
  readonly #offers: Offers;
  readonly #attempts: Attempts;
  readonly #run: { id: string; dir: string };
  readonly #pending = new Map<string, Pending>();
  /** Running trials, each with its worker once that is known. */
  readonly #begun = new Heartbeats<string | null>();
  /** By trial, until it is saved: the workers that hold it or its result. */
  readonly #holders = new Map<string, Set<string>>();
  readonly #background = new Set<Promise<unknown>>();
  #failure: { error: unknown } | undefined;

  constructor(
    connection: QueueConnection,
    fingerprint: string,
    spec: Spec,
    run: { id: string; dir: string },
  ) {
    this.#connection = connection;
    this.#offers = new Offers(connection, fingerprint, run.id, spec);
    this.#attempts = new Attempts(spec, run.dir);
    this.#run = run;
  }

  get busy(): number {
    return this.#begun.size;
  }

  run(planned: PlannedTrial, asked: number, signal: AbortSignal): Promise<TrialRecord> {
    const { id } = planned.key;
    const abandon = (): void => this.#end(id)?.resolve({ trial: blankTrial(planned, asked), steps: [] });
    signal.addEventListener('abort', abandon);
    return new Promise<TrialRecord>((resolve, reject) => {
      if (this.#failure) return reject(this.#failure.error);
      this.#pending.set(id, { planned, asked, resolve, reject });
      if (signal.aborted) return abandon();
      if (this.#attempts.journal.latest(id) < asked) return this.#offers.make(planned);
      // An earlier coordinator let it begin. It may be done, or still under way.
      this.#begun.heard(id, null);
      this.inBackground(this.#findResult(id));
    }).finally(() => signal.removeEventListener('abort', abandon));
  }

  grant(trial: string, worker: string): Promise<unknown> {
    const about = { run: this.#run.id, trial };
    const pending = this.#pending.get(trial);
    if (!pending || !this.#offers.take(trial))
      return this.#connection.tellWorker(worker, { type: 'no', ...about });
    const attempt = Math.max(pending.asked, this.#attempts.journal.latest(trial) + 1);
    this.#attempts.journal.note(trial, attempt);
    this.#begun.heard(trial, worker);
    this.#hold(trial, worker);
    return this.#connection.tellWorker(worker, { type: 'go', ...about, attempt });
  }

  /** A worker that was thought lost keeps its trial, if nobody else has begun it. */
  async heard(worker: string, trials: readonly string[]): Promise<void> {
    const own = trials.filter(
      (trial) => this.#pending.has(trial) && (this.#begun.get(trial) ?? worker) === worker,
    );
    for (const trial of own) {
      this.#begun.heard(trial, worker);
      this.#hold(trial, worker);
    }
    await Promise.all(own.map((trial) => this.#offers.withdraw(trial)));
  }

  async left(worker: string): Promise<void> {
    const held = this.#begun.entries().filter(([, holder]) => holder === worker);
    for (const [trial] of held) this.#begun.remove(trial);
    await Promise.all(held.map(([trial]) => this.#retryLost(trial)));
  }

  async beat(): Promise<void> {
    await Promise.all(this.#begun.beat().map(([trial]) => this.#retryLost(trial)));
    await this.#offers.renew().catch(() => {});
  }

  /** The first result to arrive counts, whichever attempt it is from. */
  async collect(trial: string, attempt: number, worker?: string): Promise<void> {
    const packed = this.#pending.has(trial) && (await this.#connection.result(this.#run.id, trial, attempt));
    if (!packed || attempt < (this.#pending.get(trial)?.asked ?? Number.POSITIVE_INFINITY)) return;
    const { states, ...record } = unpackResult(packed);
    for (const state of Object.values(states)) writeState(this.#run.dir, state);
    const begun = this.#attempts.journal.latest(trial);
    if (begun > attempt) {
      const warning = `A worker was out of touch, so ${count(begun, 'attempt')} began. The first to end counts.`;
      record.trial.warnings = [...(record.trial.warnings ?? []), warning];
    }
    if (worker) this.#hold(trial, worker);
    this.#end(trial)?.resolve(record);
  }

  /** Only once a trial is on disk may Redis and the workers forget it. */
  saved({ id: trial, worker: author }: Trial): void {
    const run = this.#run.id;
    for (let attempt = this.#attempts.journal.latest(trial); attempt > 0; attempt--)
      this.inBackground(this.#connection.dropResult(run, trial, attempt));
    for (const worker of this.#holders.get(trial) ?? [])
      this.inBackground(
        this.#connection.tellWorker(worker, { type: 'forget', run, trial, saved: worker === author }),
      );
    this.#holders.delete(trial);
  }

  /** Work that nobody awaits. If it fails, as on a full disk, so does every trial. */
  inBackground(work: Promise<unknown>): void {
    const done = work.catch((error: unknown) => {
      this.#failure ??= { error };
      for (const trial of [...this.#pending.keys()]) this.#end(trial)?.reject(error);
    });
    this.#background.add(done);
    void done.then(() => this.#background.delete(done));
  }

  async close(): Promise<void> {
    await Promise.all(this.#background);
    await this.#offers.close();
  }

  async #retryLost(trial: string): Promise<void> {
    await this.#findResult(trial);
    const pending = this.#pending.get(trial);
    if (!pending || this.#begun.get(trial) !== undefined) return;
    const next = this.#attempts.next(pending.planned, pending.asked);
    if (typeof next === 'number') this.#offers.make(pending.planned);
    else this.#end(trial)?.resolve(next);
  }

  /** Looks for a result whose `done` message was lost. */
  async #findResult(trial: string): Promise<void> {
    for (let attempt = 1; attempt <= this.#attempts.journal.latest(trial); attempt++)
      await this.collect(trial, attempt);
  }

  #hold(trial: string, worker: string): void {
    this.#holders.set(trial, (this.#holders.get(trial) ?? new Set<string>()).add(worker));
  }

  #end(trial: string): Pending | undefined {
    const pending = this.#pending.get(trial);
    this.#pending.delete(trial);
    this.#begun.remove(trial);
    this.inBackground(this.#offers.withdraw(trial));
    return pending;
  }
}

/** The trials of one run that are in the queue, and that no worker has begun. */
class Offers {
  readonly #queue: Queue<Offer>;
  readonly #run: string;
  readonly #spec: Spec;
  readonly #tasks: ReadonlySet<Task>;
  readonly #open = new Map<string, { planned: PlannedTrial; job: string; fresh: boolean }>();

  constructor(connection: QueueConnection, fingerprint: string, run: string, spec: Spec) {
    this.#queue = new Queue<Offer>(fingerprint, {
      connection: connection.redis,
      prefix: queuePrefix,
      streams: { events: { maxLen: 10 } },
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    }).on('error', () => {});
    this.#run = run;
    this.#tasks = new Set(spec.tasks);
    this.#spec = spec;
  }

  make(planned: PlannedTrial): void {
    const job = randomUUID();
    this.#open.set(planned.key.id, { planned, job, fresh: true });
    const task = this.#tasks.has(planned.task) ? undefined : planned.task;
    // If this fails, `renew` makes the offer again.
    this.#queue
      .add('trial', withSecretsNamed({ run: this.#run, planned: { ...planned, task } }, this.#spec), {
        jobId: job,
      })
      .catch(() => {});
  }

  /** Claims an offer. Returns false if the trial was not on offer. */
  take(trial: string): boolean {
    return this.#open.delete(trial);
  }

  async withdraw(trial: string): Promise<void> {
    const offer = this.#open.get(trial);
    this.#open.delete(trial);
    if (offer) await this.#queue.remove(offer.job).catch(() => {});
  }

  /** Makes again each offer that has left the queue and was not taken up: its worker died, or Redis forgot it. */
  async renew(): Promise<void> {
    // Removing a queue begins by pausing it, and another coordinator may have got no further.
    if (this.#open.size > 0 && (await this.#queue.isPaused())) await this.#queue.resume();
    await Promise.all(
      [...this.#open].map(async ([trial, offer]) => {
        const wasFresh = offer.fresh;
        offer.fresh = false;
        if (wasFresh || (await this.#queue.getJobState(offer.job)) === 'waiting') return;
        if (this.#open.get(trial) === offer) this.make(offer.planned);
      }),
    );
  }

  /** Removes the queue's own keys too, unless another run has jobs in it. */
  async close(): Promise<void> {
    // By force, since a dead worker's job stays active. Another run's active job has been taken up, and is not missed.
    if ((await this.#queue.getWaitingCount()) === 0)
      await this.#queue.obliterate({ force: true }).catch(() => {});
    await this.#queue.close();
  }
}
