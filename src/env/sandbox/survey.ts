import type { Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { entryAt, isWithin, namesIn } from '../../core/paths.ts';
import { ownerFileName } from './leftovers.ts';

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

export interface Survey {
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
