import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { Worker } from 'bullmq';
import { InputError } from '../../core/errors.ts';
import { listed } from '../../core/text.ts';
import { fileWatch } from '../../spec/file-watch.ts';
import type { Stage } from '../../trial/stage.ts';
import { LocalCrew } from '../local-crew.ts';
import type { WorkerOptions } from '../worker.ts';
import type { Credentials } from './credentials.ts';
import type { Line } from './line.ts';
import { type Announcement, type Offer, withSecretsRestored } from './messages.ts';
import { queuePrefix } from './offers.ts';
import { type Bench, Shift } from './shift.ts';

/** Runs the trials that coordinators with the same spec offer, until told to leave. */
export async function serve(
  stage: Stage,
  line: Line,
  { manifest, fingerprint, files }: Credentials,
  options: WorkerOptions,
): Promise<void> {
  const name = `${hostname()}-${process.pid}-${crypto.randomUUID().slice(0, 4)}`;
  const crew = new LocalCrew(stage, undefined, options.concurrency);
  const broken = new AbortController();
  const done = new AbortController();
  const signal = AbortSignal.any([broken.signal, ...(options.signal ? [options.signal] : [])]);
  const leaving = AbortSignal.any([signal, done.signal, ...(options.leave ? [options.leave] : [])]);
  setMaxListeners(0, signal);
  const bench: Bench = { name, line, stage, crew, signal, onTrial: options.onTrial };
  const changedFiles = fileWatch(files, stage.dir);
  const shifts = new Map<string, Shift>();
  const refusedBy = new Set<string>();
  const underWay = new Set<Promise<void>>();
  let failure: { error: unknown } | undefined;

  function shiftFor(run: string): Shift {
    if (!shifts.has(run)) options.onJoin?.(run);
    const shift = shifts.get(run) ?? new Shift(run, bench);
    shifts.set(run, shift);
    return shift;
  }

  async function take(offer: Offer): Promise<void> {
    const changed = changedFiles();
    if (changed.length > 0)
      throw new InputError(`${listed(changed)} changed since this worker started. Start it again.`);
    await shiftFor(offer.run).take(withSecretsRestored(offer, stage.spec));
  }

  function hear(message: Announcement): void {
    const { run } = message;
    if (message.type === 'over') {
      if (shifts.has(run) && options.once) done.abort();
      if (underWay.size === 0) shifts.delete(run);
    } else if (message.fingerprint === fingerprint)
      shiftFor(run)
        .answer(leaving.aborted ? underWay.size : crew.width)
        .catch(() => {});
    else if (!refusedBy.has(message.coordinator))
      void line.tellCoordinator(run, { type: 'other', worker: name, manifest });
  }

  await line.asWorker(name, (message) => {
    if (message.type !== 'unfit') return shifts.get(message.run)?.hear(message);
    refusedBy.add(message.coordinator);
    options.onWarning?.(`This worker cannot serve run ${message.run}: ${message.reason} here.`);
  });
  await line.onAnnouncement(hear);
  const worker = new Worker<Offer>(
    fingerprint,
    async ({ data }) => {
      if (leaving.aborted) return;
      const work = take(data).catch((error: unknown) => {
        failure ??= { error };
        broken.abort();
      });
      underWay.add(work);
      await work.then(() => underWay.delete(work));
    },
    // A job that stalls is dropped, not delivered again: its coordinator decides what follows.
    {
      connection: line.redis,
      prefix: queuePrefix,
      concurrency: crew.width,
      maxStalledCount: 0,
      runRetryDelay: 500,
    },
  ).on('error', () => {});
  options.onReady?.({ name, width: crew.width, queue: line.address });

  if (!leaving.aborted) await new Promise((resolve) => leaving.addEventListener('abort', resolve));
  const closed = worker.close().catch(() => {});
  await Promise.all(underWay);
  await crew.close();
  const byes = [...shifts.keys()].map((run) => line.tellCoordinator(run, { type: 'bye', worker: name }));
  await line.briefly(Promise.all([closed, ...byes]));
  await line.briefly(worker.disconnect());
  if (failure) throw failure.error;
}
