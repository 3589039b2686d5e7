import type { State } from '../../../core/change.ts';
import type { SampleRow } from '../../../core/service.ts';
import { inferredColumns, rowsIn } from '../columns.ts';
import { type Database, rowsOf, toSql } from './connection.ts';
import { quoted, type Table, tablesSql } from './tables.ts';

const affinities: Record<string, string> = { number: 'numeric', string: 'text' };

/** Makes a database hold exactly this state. */
export async function restore(database: Database, state: State, sample: SampleRow): Promise<void> {
  const select = (sql: string): string[] =>
    rowsOf(database, { sql, parameters: [] }).map(([first]) => String(first));
  const tables = new Map(
    select(tablesSql('main')).map((item) => {
      const table: Table = JSON.parse(item);
      return [table.name, table];
    }),
  );
  database.exec('pragma ignore_check_constraints = on; begin');
  // What triggers did is in the state already.
  for (const name of select("select name from sqlite_schema where type = 'trigger'"))
    database.exec(`drop trigger ${quoted(name)}`);
  for (const name of tables.keys())
    if (!Object.hasOwn(state, name)) database.exec(`drop table ${quoted(name)}`);

  for (const [name, held] of Object.entries(state)) {
    const table = quoted(name);
    const rows = rowsIn(held);
    const inferred = await inferredColumns(name, rows, tables.get(name)?.columns, sample);
    const definitions = inferred?.map(([column, type]) => `${quoted(column)} ${affinities[type] ?? ''}`);
    database.exec(
      definitions
        ? `drop table if exists ${table}; create table ${table} (${definitions.join()})`
        : `delete from ${table}`,
    );
    const columns = Object.keys(rows[0] ?? {});
    if (columns.length === 0) continue;
    const blobs = select(
      `select name from pragma_table_info('${name.replaceAll("'", "''")}') where type like '%blob%'`,
    );
    const insert = database.prepare(
      `insert into ${table} (${columns.map(quoted).join()}) values (${columns.map(() => '?').join()})`,
    );
    for (const row of rows) {
      const values = columns.map((column) => {
        const value = row[column] ?? null;
        const isHex = blobs.includes(column) && typeof value === 'string' && /^([\da-f]{2})*$/.test(value);
        return isHex ? Buffer.from(value, 'hex') : toSql(value);
      });
      insert.run(values);
    }
  }
  database.exec('commit');
}
