import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  openSync,
  type PathLike,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../../core/errors.ts';
import { onDisk } from './names.ts';

/** Linux's flag for a handle that needs no right to the file. Node has no name for it. */
const O_PATH = 0o10000000;

/**
 * Looks at a path under `root` even if the agent has made it, or a folder above it, unreadable. What the agent makes is
 * its user's, so we may lend ourselves the right for as long as `look` takes. It must block, and not await.
 */
export function unlocked<Result>(root: string, path: string, look: (file: PathLike) => Result): Result {
  const file = onDisk(join(root, path));
  try {
    return look(file);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
  }
  const undo: (() => void)[] = [];
  try {
    let place = realpathSync(root);
    for (const name of ['', ...path.split('/')]) {
      place = join(place, name);
      lend(onDisk(place), undo);
    }
    return look(file);
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    throw new Error(
      `"${path || '.'}" in \${trial.dir} cannot be read, so its changes are unknown. Have the agent make it as your user. A container may need --user.`,
    );
  } finally {
    for (const step of undo.reverse()) step();
  }
}

function lend(place: PathLike, undo: (() => void)[]): void {
  const handle = held(place, undo);
  if (!handle) return;
  const stats = statSync(handle);
  const lent = stats.mode | (stats.isDirectory() ? 0o500 : 0o400);
  if (lent === stats.mode || stats.uid !== process.getuid?.()) return;
  chmodSync(handle, lent);
  undo.push(() => {
    // The agent may have set another mode since.
    if (statSync(handle, { throwIfNoEntry: false })?.mode === lent) chmodSync(handle, stats.mode);
  });
}

/** A name for this very file, which a sandboxed agent cannot turn into a link to one outside. None for a link. */
function held(place: PathLike, undo: (() => void)[]): PathLike | undefined {
  if (lstatSync(place).isSymbolicLink()) return undefined;
  if (process.platform !== 'linux') return place;
  const fd = openSync(place, O_PATH | constants.O_NOFOLLOW);
  undo.push(() => closeSync(fd));
  const handle = `/proc/self/fd/${fd}`;
  return readlinkSync(handle) === place.toString() ? handle : undefined;
}
