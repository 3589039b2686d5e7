import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { codeOf, HarnessError, InputError } from '../core/errors.ts';
import { type Identity, isAlive, ownIdentity } from '../core/processes.ts';
import { lockFile } from './layout.ts';

/** A holder that cannot be seen from here is taken for dead once its file has gone untouched this long. */
const leaseMs = 15_000;
const claimPrefix = 'lock.';

/** Makes this process a run's one writer. A lock left by a dead process is taken over. */
export class Lock {
  readonly #dir: string;
  readonly #file: string;
  readonly #signature = ownSignature();

  constructor(dir: string) {
    this.#dir = dir;
    this.#file = resolve(lockFile(dir));
    awaitLease(this.#file);
    exclusively(dir, this.#signature, () => {
      const holder = liveHolder(this.#file);
      if (holder) throw busy(dir, holder);
      writeFileSync(this.#file, this.#signature);
    });
  }

  /** Shows other machines that the holder lives. Throws if one of them has taken over, as after a long sleep. */
  renew(): void {
    if (signatureIn(this.#file) !== this.#signature)
      throw new HarnessError(
        `the lock on ${this.#dir} was removed or taken over, so no more is written there.`,
      );
    utimesSync(this.#file, new Date(), new Date());
  }

  release(): void {
    if (signatureIn(this.#file) === this.#signature) rmSync(this.#file, { force: true });
  }
}

/** The id of the live process that is writing a run, or null. */
export function writerOf(dir: string): number | null {
  return liveHolder(lockFile(dir))?.pid ?? null;
}

/**
 * Reading a dead lock and replacing it are two steps, and two processes must not both take them. So each first
 * puts down a claim under its own name, and goes on only if it then sees no other. Of two rivals, at least one sees the other.
 */
function exclusively(dir: string, signature: string, work: () => void): void {
  const own = claimPrefix + Buffer.from(signature).toString('base64url');
  for (const deadline = Date.now() + 2 * leaseMs; ; pause(randomInt(1, 50))) {
    try {
      writeFileSync(join(dir, own), '');
      const [rival] = readdirSync(dir)
        .filter((name) => name.startsWith(claimPrefix) && name !== own)
        .flatMap((name) => claimant(dir, name) ?? []);
      if (!rival) {
        work();
        return;
      }
      if (Date.now() > deadline) throw busy(dir, rival);
    } finally {
      rmSync(join(dir, own), { force: true });
    }
  }
}

function claimant(dir: string, name: string): Holder | undefined {
  const file = join(dir, name);
  const holder = liveHolder(file, Buffer.from(name.slice(claimPrefix.length), 'base64url').toString());
  if (!holder && touchedAt(file) > 0) rmSync(file, { force: true });
  return holder;
}

/** Waits until a lock from elsewhere is renewed, let go or out of date, since a container may be back within seconds. */
function awaitLease(file: string): void {
  const touched = touchedAt(file);
  const deadline = Date.now() + leaseMs;
  while (liveHolder(file)?.status === 'unknown' && touchedAt(file) === touched && Date.now() <= deadline)
    pause(100);
}

function liveHolder(file: string, signature = signatureIn(file)): Holder | undefined {
  const holder = holderOf(signature);
  const isLive =
    holder.status === 'unknown' ? Date.now() - touchedAt(file) < leaseMs : holder.status === 'alive';
  return isLive ? holder : undefined;
}

function busy(dir: string, { pid, host, status }: Holder): InputError {
  return new InputError(
    `${dir} is being written by process ${pid}${status === 'unknown' ? ` on ${host}` : ''}. Wait for it to end; if it is not Seatrial, delete ${lockFile(dir)}.`,
  );
}

function signatureIn(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  }
}

function touchedAt(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** Who wrote a lock: `PID HOST`, then the rest of its identity, which a lock from an early release lacks. */
interface Holder {
  pid: number;
  host: string;
  /** `unknown`: it is on another machine or in another container. */
  status: 'alive' | 'dead' | 'unknown';
}

export function ownSignature(): string {
  const { pid, startTime = '', boot, realm } = ownIdentity();
  return [pid, hostname(), startTime, boot, realm].join(' ');
}

function holderOf(signature: string): Holder {
  const [id = '', host = '', startTime, boot, ...realm] = signature.trimEnd().split(' ');
  const pid = Number(id);
  // Empty or zeroed, as a crash or a full disk leaves it.
  if (!/^[1-9]\d*$/.test(id)) return { pid, host, status: 'dead' };
  const own = ownIdentity();
  const other: Identity = { pid, startTime, boot: boot ?? own.boot, realm: realm.join(' ') || own.realm };
  if (host !== hostname() || other.realm !== own.realm || other.boot !== own.boot)
    return { pid, host, status: 'unknown' };
  const isEarlierSelf = pid === own.pid && startTime === undefined;
  return { pid, host, status: !isEarlierSelf && isAlive(other) ? 'alive' : 'dead' };
}
