import { gunzipSync, gzipSync } from 'node:zlib';
import type { State } from '../../../core/change.ts';
import { type Json, mapStrings } from '../../../core/json.ts';
import { version } from '../../../core/package.ts';
import { passedIntact, type Step } from '../../../core/step.ts';
import { placeholdersIn } from '../../../core/template.ts';
import { spooled } from '../../../record/spool.ts';
import type { LoadedSpec, Spec } from '../../../spec/spec.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import { hashOf, type Manifest, manifestOf, settingsOf, sourcesOf } from '../../run/manifest.ts';
import { promptFiles } from '../../run/project-files.ts';
import type { TrialRecord } from '../../trial/run-trial.ts';

// What a coordinator and its workers say to each other. BullMQ delivers a job at least once, so a job is only an
// offer: the worker asks the coordinator before it begins, and the coordinator says yes once for each attempt.
// Any of these messages may be lost, or all that Redis holds, and each side makes up for it at its next beat.

export const queuePrefix = 'seatrial:queue';

export const beatMs = 1000;

/** A worker or coordinator is gone after this many beats of silence, in which Redis did answer. */
export const silentBeats = 10;

/** A job's data. A task of the spec goes by its id, since the worker has the same one. */
export interface Offer {
  run: string;
  planned: Omit<PlannedTrial, 'task'> & Partial<Pick<PlannedTrial, 'task'>>;
}

/** The entries of `secrets` that are written out, and so may also be in a task's input. Each side has the same. */
function writtenSecrets({ secrets }: Spec): [value: string, mark: string][] {
  return Object.entries(secrets).flatMap(([name, value]): [string, string][] =>
    placeholdersIn(value).length > 0 ? [] : [[value.trim(), `[secret ${name}]`]],
  );
}

function replacedIn(offer: Offer, pairs: readonly (readonly [string, string])[]): Offer {
  if (pairs.length === 0) return offer;
  const replaced = (text: string): string =>
    pairs.reduce((rest, [from, to]) => rest.split(from).join(to), text);
  return mapStrings(offer as unknown as Json, replaced) as unknown as Offer;
}

/** An offer as it travels, with each secret's name in place of its value. */
export function withSecretsNamed(offer: Offer, spec: Spec): Offer {
  return replacedIn(offer, writtenSecrets(spec));
}

export function withSecretsRestored(offer: Offer, spec: Spec): Offer {
  return replacedIn(
    offer,
    writtenSecrets(spec).map(([value, mark]) => [mark, value]),
  );
}

export interface Result extends TrialRecord {
  /** By hash: the services' initial states, unless the coordinator is known to have them. */
  states: Record<string, State>;
}

/** Steps are compressed in pieces of about this many characters, so that neither side has all of them in memory. */
const pieceLength = 2 ** 20;

/** Pieces of gzip, each after its length. The first has the summary, and each other a list of steps. */
export function packResult({ steps, ...summary }: Result): Buffer {
  const pieces = [framed(JSON.stringify(summary))];
  let piece = '';
  for (const [at, step] of steps.entries()) {
    piece += (piece && ',') + JSON.stringify(passedIntact(step) ? { ...step, delivered: 'real' } : step);
    if (piece.length < pieceLength && at < steps.length - 1) continue;
    pieces.push(framed(`[${piece}]`));
    piece = '';
  }
  return Buffer.concat(pieces.flat());
}

function framed(text: string): Buffer[] {
  const [length, bytes] = [Buffer.alloc(4), gzipSync(text, { level: 1 })];
  length.writeUInt32BE(bytes.length);
  return [length, bytes];
}

export function unpackResult(packed: Buffer): Result {
  let at = 0;
  function next(): unknown {
    const start = at + 4;
    at = start + packed.readUInt32BE(at);
    return JSON.parse(gunzipSync(packed.subarray(start, at)).toString());
  }
  function* steps(): Generator<Step> {
    while (at < packed.length)
      for (const step of next() as (Omit<Step, 'delivered'> & { delivered: Step['delivered'] | 'real' })[])
        yield { ...step, delivered: step.delivered === 'real' ? step.real : step.delivered };
  }
  return { ...(next() as Omit<Result, 'steps'>), steps: spooled(steps()) };
}

/** From a coordinator to every worker, at each beat. */
export type Announcement =
  /** A resumed run has a new `coordinator`. */
  { type: 'open'; run: string; fingerprint: string; coordinator: string } | { type: 'over'; run: string };

export type ToCoordinator = { worker: string } & (
  | { type: 'beat'; width: number; trials: string[] }
  | { type: 'bye' }
  /** The worker has a different fingerprint. */
  | { type: 'other'; manifest: Manifest }
  | { type: 'ask'; trial: string }
  | { type: 'done'; trial: string; attempt: number }
);

export type ToWorker = { run: string } & (
  | { type: 'go'; trial: string; attempt: number }
  | { type: 'no'; trial: string }
  /** The trial is on disk: forget its result, or stop running it. `saved` if the result was this worker's. */
  | { type: 'forget'; trial: string; saved: boolean }
  | { type: 'unfit'; coordinator: string; reason: string }
);

/** What a coordinator and a worker must agree on. It is all hashes, so nothing of the spec travels. */
export interface Identity {
  manifest: Manifest;
  /** Names the queue, so that no other worker is ever offered a trial. */
  fingerprint: string;
  /** The part of the manifest that is files. */
  files: Record<string, string>;
}

export function identityOf(loaded: LoadedSpec): Identity {
  const sources = sourcesOf(loaded);
  const prompts = promptFiles(loaded);
  const manifest = {
    ...manifestOf(sources),
    ...prompts,
    ...settingsOf(loaded),
    "Seatrial's version": version,
  };
  return {
    manifest,
    fingerprint: hashOf(manifest).slice(0, 24),
    files: { ...sources.code, ...sources.imports },
  };
}

/** Tracks workers or trials by name, and drops those that miss too many heartbeats. */
export class Heartbeats<Facts> {
  readonly #members = new Map<string, { facts: Facts; silence: number }>();

  get size(): number {
    return this.#members.size;
  }

  heard(name: string, facts: Facts): void {
    this.#members.set(name, { facts, silence: 0 });
  }

  get(name: string): Facts | undefined {
    return this.#members.get(name)?.facts;
  }

  remove(name: string): void {
    this.#members.delete(name);
  }

  entries(): [string, Facts][] {
    return [...this.#members].map(([name, { facts }]) => [name, facts]);
  }

  /** Counts a beat, and removes and returns those that have been silent for too long. */
  beat(): [string, Facts][] {
    const gone = [...this.#members].filter(([, member]) => ++member.silence > silentBeats);
    for (const [name] of gone) this.#members.delete(name);
    return gone.map(([name, { facts }]) => [name, facts]);
  }
}
