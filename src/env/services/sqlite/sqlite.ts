import { existsSync } from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Change } from '../../../core/change.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { placeholdersIn } from '../../../core/template.ts';
import { readText } from '../../../files/text.ts';
import type { ServiceKind } from '../service-kind.ts';
import { columnsOf, type Database, execute, loadDriver, query, restore, using } from './connection.ts';
import { Copies } from './copies.ts';
import { bindStatements, type Statement, splitStatements } from './statements.ts';
import { type Loaded, Watcher } from './watcher.ts';

const options = z.strictObject({
  type: z.literal('sqlite'),
  fixture: z.string().optional().describe('A .sql file, a database file, or SQL written here.'),
});

/** In bytes. The rows of a larger fixture are too many to keep with the run. */
const largestState = 64 * 2 ** 20;

/** A database file for each trial, copied from one that is built once. */
export const sqlite = {
  type: 'sqlite',
  options,

  traits: ({ fixture = '' }) => ({
    references: ['path'],
    abilities: ['sql', 'changes'],
    files: fixtureFile(fixture) ? [{ path: ['fixture'], file: fixture }] : [],
    fixtureFile,
  }),

  async prepare({ fixture = '' }, { specDir, dir, defer }) {
    const open = await loadDriver();
    const scriptOf = async (given: string): Promise<string> =>
      fixtureFile(given) ? readText(resolve(specDir, given)) : given;
    const perTask = !fixtureFile(fixture) && placeholdersIn(fixture).length > 0;
    const template = join(dir, 'template.db');
    const script = perTask || isDatabaseFile(fixture) ? '' : await scriptOf(fixture);
    try {
      if (isDatabaseFile(fixture)) await copyDatabase(resolve(specDir, fixture), template);
      using(open(template), (database) => build(database, script));
    } catch (error) {
      const line = using(open(':memory:'), (database) => failingLine(database, script));
      const where = line && fixtureFile(fixture) ? `${fixture}:${line}: ` : '';
      throw new HarnessError(`its fixture did not load: ${where}${messageOf(error)}`);
    }
    const content = await readFile(template);
    const compared = new Map<string, Change[]>();
    const bySlot = new Map<number, Loaded>();
    const fixtureCopy = async (slot: number): Promise<Loaded> => {
      const known = bySlot.get(slot);
      if (known) return known;
      const copies = await Copies.open(join(dir, `slot-${slot}-`));
      defer(() => copies.close());
      const loaded: Loaded = { copies, schema: 'fixture', tables: await copies.load('fixture', [content]) };
      bySlot.set(slot, loaded);
      return loaded;
    };

    return async (trial) => {
      const path = join(trial.dir, 'data.db');
      await copyFile(template, path);
      const scripts = await Promise.all([...(perTask ? [fixture] : []), ...trial.fixtures].map(scriptOf));
      const statements = scripts.flatMap((script) => bindStatements(script, trial.scope));
      try {
        if (statements.length > 0) using(open(path), (database) => apply(database, statements));
      } catch (error) {
        throw new HarnessError(`the task's fixture did not load: ${messageOf(error)}`);
      }
      const watcher = new Watcher(path, { content, compared, load: () => fixtureCopy(trial.slot) });
      let reader: Database | undefined;
      return {
        references: { path },
        changes: () => watcher.changes(),
        state: content.length <= largestState ? () => watcher.state() : undefined,
        async restore(state, sample) {
          reader ??= open(path);
          await restore(reader, state, sample);
        },
        async query(sql, scope) {
          reader ??= open(path);
          return query(reader, sql, scope);
        },
        async columns(sql, scope) {
          reader ??= open(path);
          return columnsOf(reader, sql, scope);
        },
        async stop() {
          reader?.close();
          watcher.close();
        },
      };
    };
  },
} satisfies ServiceKind<z.output<typeof options>>;

function fixtureFile(fixture: string): string | undefined {
  return /^[^\n;]+\.sql$/i.test(fixture) || isDatabaseFile(fixture) ? fixture : undefined;
}

export function isDatabaseFile(fixture: string): boolean {
  return /^[^\n;]+\.(db3?|sqlite3?)$/i.test(fixture);
}

/** Rows may still be in the write-ahead log. Writing the bytes anew leaves a read-only file's mode behind. */
async function copyDatabase(from: string, to: string): Promise<void> {
  for (const suffix of ['', '-wal']) {
    if (existsSync(from + suffix)) await writeFile(to + suffix, await readFile(from + suffix));
  }
}

function build(database: Database, script: string): void {
  database.exec(script);
  requireCommitted(database);
  // Trials copy this one file, so nothing may be left in a log beside it.
  database.exec('pragma wal_checkpoint(truncate)');
}

function apply(database: Database, statements: readonly Statement[]): void {
  for (const statement of statements) execute(database, statement);
  requireCommitted(database);
}

/** Closing the connection would roll the fixture back without a word. */
function requireCommitted(database: Database): void {
  if (database.inTransaction) throw new Error('it begins a transaction and never commits it');
}

/** SQLite does not say where in a script it failed, so the statements are tried again one by one. */
function failingLine(database: Database, script: string): number | undefined {
  for (const { sql, offset } of splitStatements(script)) {
    try {
      database.exec(sql);
    } catch {
      return script.slice(0, offset).split('\n').length;
    }
  }
  return undefined;
}
