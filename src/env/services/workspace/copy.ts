import {
  constants,
  copyFileSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin } from '../../../core/paths.ts';
import { isText } from '../file-content.ts';
import { type Entry, pacer, walk } from './tree.ts';

/** One thing to copy. */
export interface Item extends Entry {
  /** For a link: where its copy leads. */
  link?: string;
  /** For a file that names the folder it is in: its text, to be rewritten for each copy. */
  text?: string;
}

interface Rules {
  skip(path: string): boolean;
  /** Whether this file may name the folder, as a virtualenv's scripts and editable installs do. */
  mayNameRoot(path: string): boolean;
}

/** In bytes. */
const largestSmallFile = 1 << 20;

/** Lists what a copy of `root` needs, so that nothing in the copy leads back to it. */
export async function itemsIn(root: string, { skip, mayNameRoot }: Rules): Promise<Item[]> {
  const items: Item[] = [];
  for await (const entry of walk(root, skip)) {
    const file = join(root, entry.path);
    if (entry.stats.isSymbolicLink()) {
      const target = resolve(dirname(file), readlinkSync(file));
      items.push({
        ...entry,
        link: isWithin(target, root) ? relative(dirname(file), target) || '.' : target,
      });
    } else if (entry.stats.isFile() && entry.stats.size <= largestSmallFile && mayNameRoot(entry.path)) {
      const bytes = readFileSync(file);
      items.push(bytes.includes(root) && isText(bytes) ? { ...entry, text: bytes.toString() } : entry);
    } else items.push(entry);
  }
  return items;
}

export async function copyItems(items: readonly Item[], from: string, to: string): Promise<void> {
  const pace = pacer();
  for (const { path, stats, link, text } of items) {
    const [source, copy] = [join(from, path), join(to, path)];
    if (stats.isDirectory()) mkdirSync(copy);
    else if (link !== undefined) symlinkSync(link, copy);
    else {
      if (text !== undefined) writeFileSync(copy, text.split(from).join(to), { mode: Number(stats.mode) });
      else if (stats.size <= largestSmallFile) copyFileSync(source, copy, constants.COPYFILE_FICLONE);
      else await copyFile(source, copy, constants.COPYFILE_FICLONE);
      // Build tools go by these times, and would otherwise redo the work of `setup` in every trial.
      utimesSync(copy, stats.atime, stats.mtime);
    }
    await pace();
  }
}
