import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { codeOf } from '../../core/errors.ts';
import { entryAt, isWithin, namesIn, orNothing } from '../../core/paths.ts';
import { removeTree } from './remove-tree.ts';
import { ownerFileName } from './supervisor.ts';

/** A file, link or folder that an agent may see. */
export interface Entry {
  path: string;
  stats: Stats;
  /** Installed packages or a repository's history: large, and not looked into. */
  packed: boolean;
  children: Entry[];
  /** In a copy, it is a link to the original. */
  linked?: boolean;
}

interface Survey {
  top: Entry | undefined;
  /** What was left out. */
  withheld: string[];
}

const runFiles = ['run.json', 'trials.jsonl', 'steps', 'bodies'];

/** Walks a folder, and sets apart what no agent may see. `hidden` are real paths. */
export function survey(root: string, hidden: readonly string[]): Survey {
  const withheld: string[] = [];

  function visit(path: string): Entry | undefined {
    const stats = entryAt(path);
    if (!stats) return undefined;
    const packed = stats.isDirectory() && isPacked(path);
    const names = stats.isDirectory() && !packed ? namesIn(path) : [];
    const ordinary = stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
    const ours = isRun(names) || names.includes(ownerFileName);
    if (path !== root && (!ordinary || ours || isWithheld(path, hidden))) {
      withheld.push(path);
      return undefined;
    }
    // With `--out .` the spec's folder is a run's too.
    const recorded = ours ? runFiles : [];
    withheld.push(...recorded.map((name) => join(path, name)));
    const children = names.flatMap((name) =>
      recorded.includes(name) ? [] : (visit(join(path, name)) ?? []),
    );
    return { path, stats, packed, children };
  }

  return { top: visit(root), withheld };
}

/** Whether this very path is one that no agent may see, whatever the folders above it are. */
export function isWithheld(path: string, hidden: readonly string[]): boolean {
  const name = basename(path);
  if (name === '.git') return hidden.some((file) => isWithin(file, dirname(path)));
  // A virtualenv is sometimes named .env.
  if (/^\.env(rc|\..+)?$/.test(name)) return !isEnvironment(path);
  return name === '.seatrial' || hidden.includes(path);
}

/** A virtualenv or a conda environment. */
export function isEnvironment(folder: string): boolean {
  return ['pyvenv.cfg', 'conda-meta'].some((name) => entryAt(join(folder, name)));
}

export function packedIn({ packed, path, children }: Entry): string[] {
  return packed ? [path] : children.flatMap(packedIn);
}

export function isPacked(folder: string): boolean {
  return ['node_modules', '.git'].includes(basename(folder)) || isEnvironment(folder);
}

export function isRun(names: readonly string[]): boolean {
  return names.includes('run.json') && (names.includes('trials.jsonl') || names.includes('steps'));
}

// Each entry of a copy is looked at before every trial, so these bound the cost of one.
export const mostEntries = 2000;
export const mostBytes = 64 * 2 ** 20;
const smallFileBytes = 2 ** 20;

/** One copy of a folder. Only its taker uses it until `giveBack`. */
export interface FolderCopy {
  /** Where it has the file at this path of the original. */
  at(path: string): string;
  /** The files and links that were made, changed or removed in it, by their paths in the original. */
  changed(): string[];
  /** The large and the installed folders, whose changes it cannot tell. */
  unwatched(): string[];
  /** Only once every process that could write to it has ended. */
  giveBack(): void;
}

/** What is too large to copy, and is to be mounted into each copy. */
export function bulkOf(top: Entry): Map<string, Entry> {
  const bulk = new Map<string, Entry>();
  const findPacked = (entry: Entry): void => {
    if (entry.packed) bulk.set(entry.path, entry);
    for (const child of entry.children) findPacked(child);
  };
  const weighed = top.children.map((entry) => ({ entry, weight: weightOf(entry) }));
  let room = 1;
  for (const { entry, weight } of weighed.sort((a, b) => a.weight - b.weight)) {
    room -= weight;
    const small = !entry.stats.isDirectory() && entry.stats.size <= smallFileBytes;
    if (room < 0 && !small) bulk.set(entry.path, entry);
    else findPacked(entry);
  }
  return bulk;
}

/**
 * A folder as programs see it: a copy without what is withheld, which they may write to. Copies are used
 * again, with only the changes undone. Unlike an overlay, this works with any bubblewrap and on any file system.
 */
export class FolderCopies {
  readonly bulk: ReadonlyMap<string, Entry>;
  readonly #top: Entry;
  readonly #scratch: string;
  readonly #idle: string[] = [];
  readonly #owned = new WeakMap<object, string>();
  readonly #stamps = new Map<string, string | undefined>();

  constructor(top: Entry, scratch: string, bulk: ReadonlyMap<string, Entry>) {
    this.#top = top;
    this.#scratch = scratch;
    this.bulk = bulk;
  }

  /** A copy with nothing in it from any earlier program. An `owner` always gets the same one, and nobody else does. */
  take(owner?: object): FolderCopy {
    const copy =
      (owner && this.#owned.get(owner)) ??
      this.#idle.pop() ??
      join(mkdtempSync(join(this.#scratch, 'folder-')), 'copy');
    if (owner) this.#owned.set(owner, copy);
    this.#restore(this.#top, copy);
    const linked = (entry: Entry): string[] => (entry.linked ? [entry.path] : entry.children.flatMap(linked));
    return {
      at: (path) => join(copy, relative(this.#top.path, path)),
      changed: () => this.#changed(this.#top, copy),
      unwatched: () => [...this.bulk.keys(), ...linked(this.#top)],
      giveBack: () => void (owner || this.#idle.push(copy)),
    };
  }

  #changed(entry: Entry, at: string): string[] {
    if (this.bulk.has(entry.path)) return [];
    const touched = stampOf(at) !== this.#stamps.get(at);
    if (entry.linked || !entry.stats.isDirectory())
      return touched ? [...new Set([entry.path, ...filesIn(entry.path, at)])] : [];
    // What lies behind a link that took this folder's place is not in the copy.
    if (touched && !entryAt(at)?.isDirectory()) return [...originalsIn(entry), ...filesIn(entry.path, at)];
    const known = new Set(entry.children.map(({ path }) => basename(path)));
    const added = touched ? namesIn(at).filter((name) => !known.has(name)) : [];
    return [
      ...added.flatMap((name) => filesIn(join(entry.path, name), join(at, name))),
      ...entry.children.flatMap((child) =>
        touched || !child.linked ? this.#changed(child, join(at, basename(child.path))) : [],
      ),
    ];
  }

  /** Returns whether anything was touched. */
  #restore(entry: Entry, at: string): boolean {
    const stamp = stampOf(at);
    const mounted = this.bulk.has(entry.path);
    const children = mounted ? [] : entry.children;
    let touched = stamp === undefined || stamp !== this.#stamps.get(at);
    // A link cannot change unless its folder does, and there may be thousands.
    const unsure = touched ? children : children.filter(({ linked }) => !linked);
    if (touched && entry.stats.isDirectory() && !entry.linked) resetFolder(entry, at, children);
    else if (touched) resetFile(entry, at, mounted);
    for (const child of unsure) touched = this.#restore(child, join(at, basename(child.path))) || touched;
    if (!touched) return false;
    // With the old time, any write shows, however coarse the clock; and Python's bytecode stays valid.
    if (!entry.stats.isSymbolicLink() && !entry.linked)
      orNothing(() => utimesSync(at, entry.stats.atime, entry.stats.mtime));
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

function resetFile({ path, stats, linked }: Entry, at: string, mounted: boolean): void {
  removeTree(at);
  try {
    if (mounted) writeFileSync(at, '');
    else if (linked) symlinkSync(path, at);
    else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(path), at);
    else copyFileSync(path, at, constants.COPYFILE_FICLONE);
  } catch (error) {
    // A file that has gone, or that the user cannot read, is as absent for the agent.
    if (!['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
  }
}

/** The files and links at or under `at`, named as if that were `path`. */
function filesIn(path: string, at: string): string[] {
  const stats = entryAt(at);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  orNothing(() => chmodSync(at, stats.mode | 0o700));
  return namesIn(at).flatMap((name) => filesIn(join(path, name), join(at, name)));
}

function originalsIn({ path, stats, children, linked }: Entry): string[] {
  return stats.isDirectory() && !linked ? children.flatMap(originalsIn) : [path];
}

function stampOf(path: string): string | undefined {
  const stats = entryAt(path);
  return stats && `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** As a share of what a copy may hold. */
function weightOf({ stats, children }: Entry): number {
  return children.reduce((sum, child) => sum + weightOf(child), 1 / mostEntries + stats.size / mostBytes);
}
