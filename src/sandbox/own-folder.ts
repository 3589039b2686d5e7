import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { entryAt, namesIn, orNothing } from './paths.ts';
import { removeTree } from './remove-tree.ts';
import type { Entry } from './survey.ts';

// Each entry of a copy is looked at before every trial, so these bound the cost of one.
const mostEntries = 2000;
const mostBytes = 64 * 2 ** 20;
const smallFileBytes = 2 ** 20;

/**
 * The spec's folder as programs see it: a copy without what is withheld, which they may write to. Copies are used
 * again, with only the changes undone. Unlike an overlay, this works with any bubblewrap and on any file system.
 */
export class OwnFolder {
  /** What is too large to copy, and is to be mounted into each copy. */
  readonly bulk = new Map<string, Entry>();
  readonly #top: Entry;
  readonly #scratch: string;
  readonly #idle: string[] = [];
  readonly #stamps = new Map<string, string | undefined>();
  #made = 0;

  constructor(top: Entry, scratch: string) {
    this.#top = top;
    this.#scratch = scratch;
    const weighed = top.children.map((entry) => ({ entry, weight: weightOf(entry) }));
    let room = 1;
    for (const { entry, weight } of weighed.sort((a, b) => a.weight - b.weight)) {
      room -= weight;
      const small = !entry.stats.isDirectory() && entry.stats.size <= smallFileBytes;
      if (room < 0 && !small) this.bulk.set(entry.path, entry);
      else this.#findPacked(entry);
    }
  }

  /** A copy with nothing in it from any earlier program. */
  take(): string {
    const copy = this.#idle.pop() ?? join(this.#scratch, `folder-${++this.#made}`);
    this.#restore(this.#top, copy);
    return copy;
  }

  /** Only once every process that could write to it has ended. */
  giveBack(copy: string): void {
    this.#idle.push(copy);
  }

  #findPacked(entry: Entry): void {
    if (entry.packed) this.bulk.set(entry.path, entry);
    for (const child of entry.children) this.#findPacked(child);
  }

  /** Returns whether anything was touched. */
  #restore(entry: Entry, at: string): boolean {
    const stamp = stampOf(at);
    const mounted = this.bulk.has(entry.path);
    const children = mounted ? [] : entry.children;
    let touched = stamp === undefined || stamp !== this.#stamps.get(at);
    if (touched && entry.stats.isDirectory()) resetFolder(entry, at, children);
    else if (touched) resetFile(entry, at, mounted);
    for (const child of children) touched = this.#restore(child, join(at, basename(child.path))) || touched;
    if (!touched) return false;
    // With the old time, any write shows, however coarse the clock; and Python's bytecode stays valid.
    if (!entry.stats.isSymbolicLink()) orNothing(() => utimesSync(at, entry.stats.atime, entry.stats.mtime));
    this.#stamps.set(at, stampOf(at));
    return true;
  }
}

function resetFolder({ stats }: Entry, at: string, children: readonly Entry[]): void {
  if (!entryAt(at)?.isDirectory()) {
    removeTree(at);
    mkdirSync(at);
  }
  chmodSync(at, stats.mode | 0o700);
  const known = new Set(children.map(({ path }) => basename(path)));
  for (const name of namesIn(at)) if (!known.has(name)) removeTree(join(at, name));
}

function resetFile({ path, stats }: Entry, at: string, mounted: boolean): void {
  removeTree(at);
  try {
    if (mounted) writeFileSync(at, '');
    else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(path), at);
    else copyFileSync(path, at, constants.COPYFILE_FICLONE);
  } catch (error) {
    // A file that has gone, or that the user cannot read, is as absent for the agent.
    if (!['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
  }
}

function stampOf(path: string): string | undefined {
  const stats = entryAt(path);
  return stats && `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** As a share of what a copy may hold. */
function weightOf({ stats, children }: Entry): number {
  return children.reduce((sum, child) => sum + weightOf(child), 1 / mostEntries + stats.size / mostBytes);
}
