import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Change, State } from '../../../core/change.ts';
import type { Json } from '../../../core/json.ts';
import {
  isError,
  jsonOf,
  pairs,
  textOf,
  type Value,
  type Words,
} from '../../../gateway/protocols/redis/resp.ts';
import type { RedisClient } from './client.ts';

interface Reader {
  command(key: Buffer): Words;
  content(reply: Value): Json;
}

const byName = (entries: [Value, Value][]): Json =>
  Object.fromEntries(
    entries
      .map(([name, value]) => [textOf(name.data), jsonOf(value)] as const)
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );

/** By the name that TYPE gives. Replies are in RESP3. */
const readers: Record<string, Reader> = {
  string: { command: (key) => ['GET', key], content: jsonOf },
  list: { command: (key) => ['LRANGE', key, '0', '-1'], content: jsonOf },
  hash: { command: (key) => ['HGETALL', key], content: ({ items }) => byName(pairs(items)) },
  set: {
    command: (key) => ['SMEMBERS', key],
    content: ({ items }) => items.map(({ data }) => textOf(data)).sort(),
  },
  zset: {
    command: (key) => ['ZRANGE', key, '0', '-1', 'WITHSCORES'],
    content: ({ items }) => byName(items.flatMap((entry) => pairs(entry.items))),
  },
  stream: {
    command: (key) => ['XRANGE', key, '-', '+'],
    content: ({ items }) =>
      items
        .flatMap((entry) => pairs(entry.items))
        .map(([id, fields]) => ({ id: jsonOf(id), fields: byName(pairs(fields.items)) })),
  },
};

/** A type from a Redis module cannot be read, so it is compared by the hash of its dump. */
const opaque: Reader = {
  command: (key) => ['DUMP', key],
  content: ({ data }) => ({ sha256: createHash('sha256').update(data).digest('hex') }),
};

/** What one database holds, kept up to date through the server's key tracking (CLIENT TRACKING). */
export class Keyspace {
  readonly #client: RedisClient;
  readonly #contents: Map<string, Json>;
  /** By their names as text. */
  readonly #touched = new Map<string, Buffer>();
  #flushed: boolean;

  /** Takes over the client. Without `contents`, every key is new to the first `changes`. */
  static async watch(client: RedisClient, contents?: State): Promise<Keyspace> {
    const keyspace = new Keyspace(client, contents);
    await client.all([
      ['HELLO', '3'],
      ['CLIENT', 'TRACKING', 'ON', 'BCAST'],
    ]);
    return keyspace;
  }

  private constructor(client: RedisClient, contents: State | undefined) {
    this.#client = client;
    this.#contents = new Map(Object.entries(contents ?? {}));
    this.#flushed = contents === undefined;
    client.onPush = ({ items: [, keys] }) => {
      if (keys?.type === '_') this.#flushed = true;
      for (const { data } of keys?.items ?? []) this.#touched.set(textOf(data), data);
    };
  }

  state(): State {
    return Object.fromEntries(this.#contents);
  }

  async read(key: string): Promise<Json | undefined> {
    return (await this.#read([Buffer.from(key)]))[0] ?? undefined;
  }

  async changes(): Promise<Change[]> {
    // The server tells of a write before it answers anything that was sent after the write was answered.
    await this.#client.one('PING');
    const flushed = this.#flushed;
    this.#flushed = false;
    if (flushed) for (const key of await this.#client.keys()) this.#touched.set(textOf(key), key);
    const touched = [...this.#touched];
    this.#touched.clear();
    const contents = await this.#read(touched.map(([, key]) => key));
    const now = new Map<string, Json>([
      ...(flushed ? [...this.#contents.keys()].map((name) => [name, null] as const) : []),
      ...touched.map(([name], at) => [name, contents[at] ?? null] as const),
    ]);
    const changes: Change[] = [];
    for (const [target, after] of [...now].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const before = this.#contents.get(target) ?? null;
      if (!isDeepStrictEqual(before, after)) changes.push({ type: 'key', target, before, after });
      if (after === null) this.#contents.delete(target);
      else this.#contents.set(target, after);
    }
    return changes;
  }

  /** Null for a key that is absent. Each is read together with its type, and again if that has changed meanwhile. */
  async #read(keys: readonly Buffer[]): Promise<Json[]> {
    const contents: Json[] = keys.map(() => null);
    let unread = keys.map((key, at) => ({ key, at, type: 'string' }));
    while (unread.length > 0) {
      const replies = await this.#client.all(
        unread.flatMap(({ key, type }) => [
          ['MULTI'],
          ['TYPE', key],
          (readers[type] ?? opaque).command(key),
          ['EXEC'],
        ]),
      );
      unread = unread.flatMap(({ key, at, type }, index) => {
        const [actual, reply] = replies[index * 4 + 3]?.items ?? [];
        if (!actual || !reply || String(actual.data) === 'none') return [];
        if (String(actual.data) !== type) return [{ key, at, type: String(actual.data) }];
        if (isError(reply)) throw new Error(reply.data.toString());
        contents[at] = (readers[type] ?? opaque).content(reply);
        return [];
      });
    }
    return contents;
  }
}
