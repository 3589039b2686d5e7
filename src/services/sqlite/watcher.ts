import type { Change, State } from '../../core/change.ts';
import { Copies } from './copies.ts';
import { type Image, LiveFile } from './live-file.ts';
import { changesTo, rowOf } from './row-changes.ts';
import { rowsSql, type Selected, type Table } from './tables.ts';

interface Loaded {
  copies: Copies;
  /** The name of the latest copy. The two take turns. */
  schema: 'even' | 'odd';
  tables: Table[];
}

/** Tells what changed in a database, whoever wrote it, by comparing a copy of it with the copy before. */
export class Watcher {
  readonly #live: LiveFile;
  readonly #scratch: string;
  #image: Image;
  #loaded: Loaded | undefined;

  /** `content` is what the file holds now. `scratch` starts the paths of the copies. */
  constructor(path: string, content: Buffer, scratch: string) {
    this.#image = [content];
    this.#live = new LiveFile(path, this.#image);
    this.#scratch = scratch;
  }

  async changes(): Promise<Change[]> {
    const image = await this.#live.image();
    if (image === this.#image) return [];
    const { copies, schema: previous, tables: old } = await this.#last();
    const schema = previous === 'even' ? 'odd' : 'even';
    const tables = await copies.load(schema, image);
    const pairs = [...new Set([...old, ...tables].map(({ name }) => name))].map((name) => ({
      name,
      before: old.find((table) => table.name === name),
      after: tables.find((table) => table.name === name),
    }));
    const rows = await select(
      copies,
      pairs.flatMap(({ before, after }): Query[] => [
        [before, after],
        [after, before],
      ]),
    );
    this.#image = image;
    this.#loaded = { copies, schema, tables };
    return pairs.flatMap(({ name, before, after }, index) =>
      changesTo(
        name,
        { table: before, rows: rows[2 * index] ?? [] },
        { table: after, rows: rows[2 * index + 1] ?? [] },
      ),
    );
  }

  /** As of the last call to `changes`. */
  async state(): Promise<State> {
    const { copies, tables } = await this.#last();
    const rows = await select(
      copies,
      tables.map((table) => [table]),
    );
    return Object.fromEntries(
      tables.map((table, index) => [table.name, (rows[index] ?? []).map((row) => rowOf(table, row))]),
    );
  }

  async close(): Promise<void> {
    await Promise.all([this.#live.close(), this.#loaded?.copies.close()]);
  }

  /** A trial that changes nothing never opens a connection. */
  async #last(): Promise<Loaded> {
    if (this.#loaded) return this.#loaded;
    const copies = await Copies.open(this.#scratch);
    this.#loaded = { copies, schema: 'even', tables: await copies.load('even', this.#image) };
    return this.#loaded;
  }
}

/** The rows of a table, if there is one, less those of another. */
type Query = [table: Table | undefined, less?: Table];

async function select(copies: Copies, queries: readonly Query[]): Promise<Selected[][]> {
  const results = queries.map((): Selected[] => []);
  const sql = queries.flatMap(([table, less], index) => (table ? rowsSql(index, table, less) : []));
  for (const row of await copies.select<Selected>(sql)) results[row[0]]?.push(row);
  return results;
}
