import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { entryAt, namesIn } from '../../core/paths.ts';
import type { Mount } from './view.ts';

// Listed, since a read-only bind of / would leave the host's unix sockets within reach.
const systemFolders = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/etc',
  '/nix/store',
  '/sys/devices/system/cpu',
];

/** The system's programs, libraries and settings. */
export function systemView(): Map<string, Mount> {
  const view = new Map<string, Mount>();
  for (const path of systemFolders) {
    const entry = entryAt(path);
    if (entry)
      view.set(path, entry.isSymbolicLink() ? { type: 'link', text: readlinkSync(path) } : { type: 'shown' });
  }
  // Root needs no capability to read what it owns, such as /etc/shadow.
  if (process.getuid?.() === 0) for (const path of privateIn('/etc')) view.set(path, { type: 'hidden' });
  return view;
}

function privateIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    const entry = entryAt(path);
    if (!entry || (entry.isFile() && entry.size === 0)) return [];
    if (!(entry.mode & 0o004)) return [path];
    return entry.isDirectory() ? privateIn(path) : [];
  });
}
