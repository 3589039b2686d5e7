import { createHash } from 'node:crypto';
import type { Change, State } from '../../../core/change.ts';
import type { Copies } from './copies.ts';
import { type Image, isSmall, LiveFile } from './copies.ts';
import { changesTo, rowOf, rowsSql, type Selected, type Table } from './tables.ts';

/** A copy of a database, ready to be read. */
export interface Loaded {
  copies: Copies;
  /** The fixture's copy stays for the next trial. The other two take turns. */
  schema: 'fixture' | 'even' | 'odd';
  tables: Table[];
}

/** What the trials of one run share. */
interface Fixture {
  content: Buffer;
  /** Gives this slot's copy of it. A trial that changes nothing needs none. */
  load(): Promise<Loaded>;
  /** The changes between two small images, by the hash of both. Trials of a task mostly write the same bytes. */
  compared: Map<string, Change[]>;
}

/** What `compared` may hold, in entries and in changes an entry. */
const [mostCompared, mostChanges] = [1000, 100];

/** Tells what changed in a database, whoever wrote it, by comparing a copy of it with the copy before. */
export class Watcher {
  readonly #live: LiveFile;
  readonly #fixture: Fixture;
  #image: Image;
  /** The latest copy, which is behind `#image` if the last changes were already known. */
  #copy: { image: Image; loaded?: Loaded };

  constructor(path: string, fixture: Fixture) {
    this.#image = [fixture.content];
    this.#copy = { image: this.#image };
    this.#live = new LiveFile(path, this.#image);
    this.#fixture = fixture;
  }

  async changes(): Promise<Change[]> {
    const image = await this.#live.image();
    if (image === this.#image) return [];
    const { compared } = this.#fixture;
    const key = keyOf([this.#image, image]);
    const changes = (key && compared.get(key)) || (await this.#compare(image));
    if (key && compared.size < mostCompared && changes.length <= mostChanges) compared.set(key, changes);
    this.#image = image;
    return changes;
  }

  /** As of the last call to `changes`. */
  async state(): Promise<State> {
    const { copies, tables } = await this.#loaded(this.#image);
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

  async #compare(image: Image): Promise<Change[]> {
    const { tables: old } = await this.#loaded(this.#image);
    const { copies, tables } = await this.#loaded(image);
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
    return pairs.flatMap(({ name, before, after }, index) =>
      changesTo(
        name,
        { table: before, rows: rows[2 * index] ?? [] },
        { table: after, rows: rows[2 * index + 1] ?? [] },
      ),
    );
  }

  /** Leaves the copy before it in place. */
  async #loaded(image: Image): Promise<Loaded> {
    const last = this.#copy.loaded ?? (await this.#fixture.load());
    if (image === this.#copy.image) return last;
    const { copies } = last;
    const schema = last.schema === 'even' ? 'odd' : 'even';
    const loaded: Loaded = { copies, schema, tables: await copies.load(schema, image) };
    this.#copy = { image, loaded };
    return loaded;
  }
}

function keyOf(images: readonly Image[]): string | undefined {
  if (!images.flat().every(isSmall)) return undefined;
  const hash = createHash('sha256').update(
    JSON.stringify(images.map((image) => image.map(({ length }) => length))),
  );
  for (const bytes of images.flat()) hash.update(bytes);
  return hash.digest('base64');
}

/** The rows of a table, if there is one, less those of another. */
type Query = [table: Table | undefined, less?: Table];

async function select(copies: Copies, queries: readonly Query[]): Promise<Selected[][]> {
  const results = queries.map((): Selected[] => []);
  const sql = queries.flatMap(([table, less], index) => (table ? rowsSql(index, table, less) : []));
  for (const row of await copies.select<Selected>(sql)) results[row[0]]?.push(row);
  return results;
}
