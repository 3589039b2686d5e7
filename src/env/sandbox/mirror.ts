import { basename, dirname, join, resolve } from 'node:path';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { mapValues } from '../../core/json.ts';
import { entryAt, isBroad, isWithin, namesIn, realPath, upFrom } from '../../core/paths.ts';
import { escapeRegExp } from '../../core/text.ts';
import {
  type Entry,
  FolderCopies,
  type FolderCopy,
  isPacked,
  isRun,
  mostBytes,
  mostEntries,
} from './folder-copy.ts';
import { installsHolding, isScript, projectOf } from './installs.ts';
import { type Launch, ownerFileName } from './supervisor.ts';

/**
 * Copies of the user's project, for programs that run outside a sandbox. A copy lies under its own path in the scratch
 * folder, and all that is beside or above it is a link, so `../lib` and a parent's `node_modules` are still found.
 */
export class Mirror {
  readonly #specDir: string;
  readonly #scratch: string;
  /** Real paths of the folders that are copied. */
  readonly #roots: string[];
  /** Real paths that are copied however large the rest is. */
  readonly #needed: string[];
  readonly #rootInText: RegExp;
  #own: FolderCopies | undefined;

  /** `named` are words that may name a script or a folder outside the spec's, whose project is then copied too. */
  constructor(specDir: string, named: readonly string[], scratch: string) {
    const real = realPath(specDir) ?? specDir;
    const found = named
      .flatMap((word) => (word && realPath(resolve(specDir, word))) || [])
      .filter((path) => isWithin(path, real) || installsHolding(path).length === 0);
    const projects = found.flatMap((path) => {
      if (isWithin(path, real) || /^\/(usr|s?bin|etc|dev|proc|sys)\//.test(`${path}/`)) return [];
      if (entryAt(path)?.isDirectory()) return isBroad(path) ? [] : path;
      return (entryAt(path)?.isFile() && isScript(path) && projectOf(path)) || [];
    });
    this.#specDir = specDir;
    this.#scratch = scratch;
    this.#roots = [real, ...projects];
    this.#needed = [...this.#roots, ...found.filter((path) => this.holds(path))];
    const roots = [specDir, ...this.#roots].sort((a, b) => b.length - a.length).map(escapeRegExp);
    this.#rootInText = new RegExp(`(?<![\\w.-])(${roots.join('|')})(?![\\w.-])[^\\s'":]*`, 'g');
  }

  /** Whether a copy stands in for this path. */
  holds(path: string): boolean {
    return !isWithin(path, this.#scratch) && this.#roots.some((root) => isWithin(this.real(path), root));
  }

  /** The path by way of the spec's real folder. The rest of it need not exist. */
  real(path: string): string {
    const [real = this.#specDir] = this.#roots;
    return isWithin(path, this.#specDir) ? real + path.slice(this.#specDir.length) : path;
  }

  /** The text, with each path in it that a copy stands in for passed through `change`. */
  replacePaths(text: string, change: (path: string) => string): string {
    return text.replace(this.#rootInText, (path) => (this.holds(path) ? change(path) : path));
  }

  take(owner?: object): FolderCopy {
    try {
      this.#own ??= new FolderCopies(this.#plan(), this.#scratch, new Map());
      return this.#own.take(owner);
    } catch (error) {
      throw new HarnessError(`the spec's folder could not be copied for the trial: ${messageOf(error)}`);
    }
  }

  /** Decides what is copied and what is linked. It goes breadth first, so only large or deep entries become links. */
  #plan(): Entry {
    const needed = new Set(this.#needed.flatMap(upFrom));
    const room = { entries: mostEntries, bytes: mostBytes };
    const fits = ({ path, stats }: Entry): boolean => {
      if (!this.holds(path) || room.entries <= 0) return false;
      if (stats.isDirectory()) {
        const names = isPacked(path) || isBroad(dirname(path)) ? undefined : namesIn(path);
        const ours =
          basename(path) === '.seatrial' || (names && (isRun(names) || names.includes(ownerFileName)));
        return names !== undefined && !ours && names.length <= room.entries;
      }
      if (!(stats.isFile() || stats.isSymbolicLink()) || stats.size > room.bytes) return false;
      room.bytes -= stats.size;
      return true;
    };
    const entryOf = (path: string): Entry[] => {
      const stats = entryAt(path);
      return stats ? [{ path, stats, packed: false, children: [] }] : [];
    };
    const queue = entryOf('/');
    for (const entry of queue) {
      const { path, stats } = entry;
      entry.linked = !((needed.has(path) && !(this.holds(path) && isPacked(path))) || fits(entry));
      if (entry.linked || !stats.isDirectory()) continue;
      // A folder on the way may not be ours to list.
      const onTheWay = [...needed].filter((other) => other !== path && dirname(other) === path);
      const paths = new Set([...onTheWay, ...namesIn(path).map((name) => join(path, name))]);
      entry.children = [...paths].flatMap(entryOf);
      for (const child of entry.children) queue.push(child);
      if (this.holds(path)) room.entries -= Math.min(paths.size, room.entries - 1);
    }
    const [top] = queue;
    if (!top) throw new Error('there is no root folder');
    return top;
  }
}

/** One trial's copy from a mirror, which is made only if something asks for a path in it. */
export class TrialCopy {
  readonly #mirror: Mirror;
  readonly #owner: object | undefined;
  #copy: FolderCopy | undefined;
  #over = false;

  /** The trials of one `owner` take turns with one copy. */
  constructor(mirror: Mirror, owner?: object) {
    this.#mirror = mirror;
    this.#owner = owner;
  }

  get taken(): FolderCopy | undefined {
    return this.#copy;
  }

  /** Where this trial has the file at an absolute path. */
  at(path: string): string {
    if (!this.#mirror.holds(path)) return path;
    // The copy may be another trial's by now.
    if (this.#over) throw new Error(`the trial is over, so ${path} is out of reach`);
    this.#copy ??= this.#mirror.take(this.#owner);
    return this.#copy.at(this.#mirror.real(path));
  }

  /** As `at`, but for reading: it gives the original path until a copy has been made. */
  current(path: string): string {
    return this.#copy ? this.at(path) : path;
  }

  /** The text, with the paths in it that `which` picks led to the copy. */
  movedIn(text: string, which: (path: string) => boolean = () => true): string {
    return this.#mirror.replacePaths(text, (path) => (which(path) ? this.at(path) : path));
  }

  /** The program, started in the copy. `which` picks the paths in its command and environment that move with it. */
  moved(launch: Launch, which?: (path: string) => boolean): Launch {
    const move = (text: string): string => this.movedIn(text, which);
    const cwd = this.at(launch.cwd);
    // uv would take the copy for another project, and install that one into the user's own environment.
    const synced = cwd !== launch.cwd && upFrom(launch.cwd).some((folder) => entryAt(join(folder, '.venv')));
    const env = mapValues(launch.env, move);
    return {
      ...launch,
      program: move(launch.program),
      args: launch.args.map(move),
      cwd,
      env: { ...(synced && { UV_NO_SYNC: '1' }), ...env },
    };
  }

  /** Only once every process that could write to it has ended. */
  giveBack(): void {
    this.#over = true;
    this.#copy?.giveBack();
  }
}
