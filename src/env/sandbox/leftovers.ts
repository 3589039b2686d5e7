import { appendFileSync, lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { endTrees, type Identity, isAlive, ownIdentity, startTimeOf } from '../../core/processes.ts';
import { removeTree } from './remove-tree.ts';

// A scratch folder names its owner and the processes started for it, so that a later run can clear up even if the
// watchdog was killed too. An id is always kept with its start time, since ids are used again.

export const scratchPrefix = 'seatrial-';
export const ownerFileName = 'seatrial-owner';

interface Owner extends Identity {
  mark: string;
}

export function recordOwner(scratch: string, mark: string): void {
  const owner: Owner = { ...ownIdentity(), mark };
  writeFileSync(join(scratch, ownerFileName), `${JSON.stringify(owner)}\n`, { mode: 0o600 });
}

/** The mark alone would not find Redis or PostgreSQL, which write their titles over their environment. */
export function recordProcess(scratch: string, pid: number): void {
  const startTime = startTimeOf(pid);
  if (startTime) appendFileSync(join(scratch, ownerFileName), `${pid} ${startTime}\n`);
}

/** Ends the processes, and removes the scratch folders in `parent`, of this user's runs that have died. */
export async function clearLeftovers(parent: string): Promise<void> {
  const folders = readdirSync(parent).filter((name) => name.startsWith(scratchPrefix));
  // One with no readable record is not known to be ours, and one that cannot be removed must not stop this run.
  await Promise.allSettled(folders.map((name) => clearIfAbandoned(join(parent, name))));
}

async function clearIfAbandoned(scratch: string): Promise<void> {
  const folder = lstatSync(scratch);
  if (!folder.isDirectory() || folder.uid !== process.getuid?.() || folder.mode & 0o022) return;
  const [first = '', ...started] = readFileSync(join(scratch, ownerFileName), 'utf8').trim().split('\n');
  const owner = JSON.parse(first) as Owner;
  const { realm, boot } = ownIdentity();
  if (owner.realm !== realm || !/^[\da-f]{16}\/$/.test(owner.mark)) return;
  if (owner.boot === boot) {
    if (isAlive(owner)) return;
    const groups = started.flatMap((line) => {
      const [pid, startTime] = line.split(' ');
      return startTime && startTimeOf(Number(pid)) === startTime ? [Number(pid)] : [];
    });
    await endTrees(groups, owner.mark);
  }
  removeTree(scratch);
}
