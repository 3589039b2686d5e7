import { hostname } from 'node:os';
import { type Identity, isAlive, ownIdentity } from '../core/processes/identity.ts';

/** Who wrote a lock: `PID HOST`, then the rest of its identity, which a lock from an early release lacks. */
export interface Holder {
  pid: number;
  host: string;
  /** `unknown`: it is on another machine or in another container. */
  fate: 'alive' | 'dead' | 'unknown';
}

export function ownSignature(): string {
  const { pid, startTime = '', boot, realm } = ownIdentity();
  return [pid, hostname(), startTime, boot, realm].join(' ');
}

export function holderOf(signature: string): Holder {
  const [id = '', host = '', startTime, boot, ...realm] = signature.trimEnd().split(' ');
  const pid = Number(id);
  // Empty or zeroed, as a crash or a full disk leaves it.
  if (!/^[1-9]\d*$/.test(id)) return { pid, host, fate: 'dead' };
  const own = ownIdentity();
  const other: Identity = { pid, startTime, boot: boot ?? own.boot, realm: realm.join(' ') || own.realm };
  if (host !== hostname() || other.realm !== own.realm || other.boot !== own.boot)
    return { pid, host, fate: 'unknown' };
  const isEarlierSelf = pid === own.pid && startTime === undefined;
  return { pid, host, fate: !isEarlierSelf && isAlive(other) ? 'alive' : 'dead' };
}
