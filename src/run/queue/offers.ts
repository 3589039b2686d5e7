import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import type { PlannedTrial } from '../../plan/trials.ts';
import type { Spec, Task } from '../../spec/spec.ts';
import type { Line } from './line.ts';
import { type Offer, withSecretsNamed } from './messages.ts';

export const queuePrefix = 'seatrial:queue';

/** The trials of one run that are in the queue, and that no worker has begun. */
export class Offers {
  readonly #queue: Queue<Offer>;
  readonly #run: string;
  readonly #spec: Spec;
  readonly #tasks: ReadonlySet<Task>;
  readonly #open = new Map<string, { planned: PlannedTrial; job: string; fresh: boolean }>();

  constructor(line: Line, fingerprint: string, run: string, spec: Spec) {
    this.#queue = new Queue<Offer>(fingerprint, {
      connection: line.redis,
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
    // One that does not get there is made again by `renew`.
    this.#queue
      .add('trial', withSecretsNamed({ run: this.#run, planned: { ...planned, task } }, this.#spec), {
        jobId: job,
      })
      .catch(() => {});
  }

  /** True if the trial was on offer, which it no longer is. */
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
