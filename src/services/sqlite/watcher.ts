import type { Change, State } from '../../core/change.ts';
import type { Copies } from './copies.ts';
import { type Image, LiveFile } from './live-file.ts';
import { changesTo, rowOf } from './row-changes.ts';
import { rowsSql, type Selected, type Table } from './tables.ts';

/** A copy of a database, ready to be read. */
export interface Loaded {
  copies: Copies;
  /** The fixture's copy stays for the next trial. The other two take turns. */
  schema: 'fixture' | 'even' | 'odd';
  tables: Table[];
}

/** Tells what changed in a database, whoever wrote it, by comparing a copy of it with the copy before. */
export class Watcher {
  readonly #live: LiveFile;
  readonly #fixture: () => Promise<Loaded>;
  #image: Image;
  #loaded: Loaded | undefined;

  /** `content` is the fixture's, and `fixture` gives its copy: a trial that changes nothing needs none. */
  constructor(path: string, content: Buffer, fixture: () => Promise<Loaded>) {
    this.#image = [content];
    this.#live = new LiveFile(path, this.#image);
    this.#fixture = fixture;
  }

  async changes(): Promise<Change[]> {
    const image = await this.#live.image();
    if (image === this.#image) return [];
    const { copies, schema: previous, tables: old } = this.#loaded ?? (await this.#fixture());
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
    const { copies, tables } = this.#loaded ?? (await this.#fixture());
    const rows = await select(
      copies,
      tables.map((table) => [table]),
    );
    return Object.fromEntries(
      tables.map((table, index) => [table.name, (rows[index] ?? []).map((row) => rowOf(table, row))]),
    );
  }

  close(): void {
    this.#live.close();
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
