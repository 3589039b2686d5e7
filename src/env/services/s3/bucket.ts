import { readdir, readFile, stat } from 'node:fs/promises';
import { join, posix, resolve, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { getMimeType } from 'hono/utils/mime';
import type { Change, State } from '../../../core/change.ts';
import { HarnessError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Operation } from '../../../gateway/protocols/s3/operation.ts';
import { contentOf } from '../file-content.ts';
import { type Client, inBatches } from './client.ts';

/** Writes that leave nothing behind but an object. */
const undoable = ['PutObject', 'CopyObject', 'DeleteObject', 'DeleteObjects'];

/**
 * A real bucket and what it holds. Every write goes through `writing`, so a snapshot reads only the keys that
 * were written to, and the next trial puts back only those.
 */
export class Bucket {
  readonly name: string;
  readonly #client: Client;
  /** The fixture that each key holds, or null for a key that a trial has written to. */
  readonly #held = new Map<string, FixtureObject | null>();
  readonly #unseen = new Set<string>();
  #state = new Map<string, Json>();
  #writes = 0;
  #spoilt = false;

  constructor(name: string, client: Client) {
    this.name = name;
    this.#client = client;
  }

  /** False once it may hold a setting, an unfinished upload or a write still under way. */
  get reusable(): boolean {
    return !this.#spoilt && this.#writes === 0;
  }

  /** Makes it hold these objects and no others. */
  async seed(seeds: FixtureObjects): Promise<void> {
    const keys = [...new Set([...this.#held.keys(), ...seeds.keys()])];
    const wrong = keys.filter((key) => this.#held.get(key) !== seeds.get(key));
    this.#spoilt = true;
    await inBatches(wrong, async (key) => {
      const seed = seeds.get(key);
      const object = { bucket: this.name, key };
      if (seed) {
        await this.#client.ask('PUT', {
          ...object,
          headers: [['content-type', seed.type]],
          body: seed.bytes,
        });
        this.#held.set(key, seed);
      } else {
        await this.#client.ask('DELETE', object, [400, 404]);
        this.#held.delete(key);
      }
    });
    this.#spoilt = false;
    this.#unseen.clear();
    this.#state = new Map([...seeds].map(([key, { content }]) => [key, content]));
  }

  /** Runs a write, which must not resolve until the server is done with it. */
  async writing<Result>(
    { name = '', writes = [] }: Operation,
    write: () => Promise<Result>,
  ): Promise<Result> {
    this.#writes++;
    // MinIO takes "/a" for "a", and other servers do not, so either may change.
    const aliases = writes.filter((key) => /^\/+[^/]/.test(key)).map((key) => posix.normalize(key).slice(1));
    if (!undoable.includes(name) || aliases.length > 0) this.#spoilt = true;
    try {
      return await write();
    } catch (error) {
      this.#spoilt = true;
      throw error;
    } finally {
      this.#writes--;
      for (const key of [...writes, ...aliases]) {
        this.#held.set(key, null);
        this.#unseen.add(key);
      }
    }
  }

  async changes(): Promise<Change[]> {
    const keys = [...this.#unseen];
    this.#unseen.clear();
    const now = new Map<string, Json>();
    await inBatches(keys, async (key) => {
      const bytes = await this.read(key);
      if (bytes) now.set(key, contentOf(bytes));
    });
    return keys.flatMap((target): Change[] => {
      const [before, after] = [this.#state.get(target) ?? null, now.get(target) ?? null];
      if (after === null) this.#state.delete(target);
      else this.#state.set(target, after);
      return isDeepStrictEqual(before, after) ? [] : [{ type: 'object', target, before, after }];
    });
  }

  /** As of the last call to `changes`. */
  state(): State {
    return Object.fromEntries(this.#state);
  }

  async read(key: string): Promise<Buffer | undefined> {
    if (!this.#held.has(key)) return undefined;
    // A server answers 400 for a key that it could not hold.
    const { status, body } = await this.#client.ask('GET', { bucket: this.name, key }, [400, 404]);
    return status === 200 ? body.bytes() : undefined;
  }
}

/** An object that a trial starts with. */
interface FixtureObject {
  bytes: Buffer;
  type: string;
  content: Json;
}

/** By key. */
type FixtureObjects = ReadonlyMap<string, FixtureObject>;

/** Gives the objects in a folder, whose keys are their paths in it. Each folder is read once. */
export function fixtureReader(specDir: string): (folder: string) => Promise<FixtureObjects> {
  const known = new Map<string, Promise<FixtureObjects>>();
  return (folder) => {
    const seeds = known.get(folder) ?? readFolder(folder, resolve(specDir, folder));
    known.set(folder, seeds);
    return seeds;
  };
}

async function readFolder(folder: string, dir: string): Promise<FixtureObjects> {
  if (!(await stat(dir).catch(() => undefined))?.isDirectory())
    throw new HarnessError(
      `the fixture "${folder}" is not a folder. Give a folder whose files are the objects.`,
    );
  const seeds = new Map<string, FixtureObject>();
  for (const path of (await readdir(dir, { recursive: true })).sort()) {
    if (!(await stat(join(dir, path))).isFile()) continue;
    const bytes = await readFile(join(dir, path));
    const type = getMimeType(path) ?? 'application/octet-stream';
    seeds.set(path.replaceAll(sep, '/'), { bytes, type, content: contentOf(bytes) });
  }
  return seeds;
}
