import { createHash } from 'node:crypto';
import {
  closeSync,
  constants,
  createReadStream,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Change, State } from '../../../core/change.ts';
import { fitsGlob, type Glob, globOf } from '../../../core/glob.ts';
import type { Json } from '../../../core/json.ts';
import {
  contentOf,
  digestOf,
  FolderWatch,
  largestText,
  type Stamp,
  stampOf,
  untouched,
} from '../file-content.ts';
import { type Entry, isGone, unlocked, walk } from './tree.ts';

/** Files and links by path. One with no stamp is read again at the next look. */
export type Files = Map<string, { content: Json; stamp?: Stamp }>;

/** Caches that `git status`, a Python import and Python's test tools write to, though the agent only read. */
const alwaysIgnored = ['.git/index', '__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache'];

/** Installed files, which are too many to store as text with every run. */
const keptByHash = /(^|\/)(node_modules|site-packages|\.git\/hooks)\//;

/** Matches a path whose changes, and those of all below it, are not recorded. */
export function ignoredBy(ignore: readonly string[]): (path: string) => boolean {
  const globs = [...alwaysIgnored, ...ignore].map(
    (name): Glob => [{ any: 'folders' }, ...globOf(name.replace(/^\.?\/|\/$/g, ''), 'name-or-nothing')],
  );
  return (path) => globs.some((glob) => fitsGlob(glob, path));
}

const ignoredByDefault = ignoredBy([]);

/** Tells which files in a folder changed. It reads only those whose metadata moved. */
export class Tracker {
  readonly #root: string;
  readonly #ignored: (path: string) => boolean;
  #files: Files;
  readonly #watch: FolderWatch;
  #wasEmpty = false;

  /** `ignore` are names as a spec gives them, or a test of a path. */
  constructor(
    root: string,
    ignore: readonly string[] | ((path: string) => boolean) = [],
    files: Files = new Map(),
  ) {
    this.#root = root;
    this.#watch = new FolderWatch(root);
    this.#ignored =
      typeof ignore === 'function' ? ignore : ignore.length > 0 ? ignoredBy(ignore) : ignoredByDefault;
    this.#files = files;
  }

  async changes(): Promise<Change[]> {
    if (this.isStillEmpty()) return [];
    const files: Files = new Map();
    for await (const entry of walk(this.#root, this.#ignored, unlocked)) {
      if (entry.stats.isDirectory()) continue;
      const stamp = stampOf(entry.stats);
      const known = this.#files.get(entry.path);
      const content = known && untouched(known.stamp, stamp) ? known.content : await this.#read(entry);
      if (content !== null) files.set(entry.path, { content, stamp });
    }
    const earlier = this.#files;
    this.#files = files;
    return [...new Set([...earlier.keys(), ...files.keys()])].flatMap((target): Change[] => {
      const [before, after] = [earlier.get(target)?.content ?? null, files.get(target)?.content ?? null];
      return isDeepStrictEqual(before, after) ? [] : [{ type: 'file', target, before, after }];
    });
  }

  /** As of the last call to `changes`. */
  state(): State {
    return Object.fromEntries([...this.#files].map(([path, { content }]) => [path, content]));
  }

  /** Most trials have no workspace and leave their folder alone, and this is asked around every call. */
  isStillEmpty(): boolean {
    if (this.#files.size > 0) return false;
    try {
      if (!this.#watch.isUntouched()) this.#wasEmpty = readdirSync(this.#root).length === 0;
    } catch {
      this.#wasEmpty = false;
    }
    return this.#wasEmpty;
  }

  async #read({ path, stats }: Entry): Promise<Json> {
    try {
      if (stats.isSymbolicLink()) return { link: unlocked(this.#root, path, (file) => readlinkSync(file)) };
      // The access time is how an attack tells that the agent read a file. Only a file's owner may use O_NOATIME.
      const unseen = Number(stats.uid) === process.getuid?.() ? (constants.O_NOATIME ?? 0) : 0;
      const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | unseen;
      const fd = unlocked(this.#root, path, (file) => openSync(file, flags));
      if (stats.size > largestText) return await streamedDigest(fd);
      try {
        return (keptByHash.test(path) ? digestOf : contentOf)(readFileSync(fd));
      } finally {
        closeSync(fd);
      }
    } catch (error) {
      if (isGone(error)) return null;
      throw error;
    }
  }
}

async function streamedDigest(fd: number): Promise<Json> {
  const hash = createHash('sha256');
  const stream = createReadStream('', { fd, highWaterMark: 1 << 20 });
  for await (const bytes of stream) hash.update(bytes);
  return { sha256: hash.digest('hex'), bytes: stream.bytesRead };
}
