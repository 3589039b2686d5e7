import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../errors.ts';
import { procFile, startTimeOf } from './process-tree.ts';

/** Names one process for good. An id alone does not, since ids are used again. */
export interface Identity {
  pid: number;
  /** Only on Linux. */
  startTime: string | undefined;
  /** Where `pid` has a meaning: machines and containers may share a folder. */
  realm: string;
  boot: string;
}

export function ownIdentity(): Identity {
  const { pid } = process;
  const boot = procFile('sys', 'kernel/random/boot_id').trim();
  return { pid, startTime: startTimeOf(pid), realm: realm(), boot };
}

/** For a process of this realm and boot. */
export function isAlive({ pid, startTime }: Identity): boolean {
  const found = startTimeOf(pid);
  if (found) return !startTime || found === startTime;
  try {
    process.kill(pid, 0);
    // On Linux, this is a killed process that nobody has waited for.
    return process.platform !== 'linux';
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

function realm(): string {
  try {
    return `${hostname()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return hostname();
  }
}
