import type pg from 'pg';
import { messageOf } from '../../../core/errors.ts';
import { copyInto } from './driver.ts';
import type { ScriptStatement } from './script.ts';

// What a dump says of its own server's roles and settings. Here everything belongs to the trial's role.
const leftOut = [
  /^alter\s.*\sowner\s+to\s+(\w+|"[^"]*")$/is,
  /^(grant|revoke|alter\s+default\s+privileges|(re)?set\s+session\s+authorization)\b/i,
  /^(set\s+transaction_timeout|comment\s+on\s+extension)\b/i,
  /^\\(un)?restrict\b/,
];

/** Runs a fixture as `role`. `source` names it in an error. */
export async function loadFixture(
  client: pg.Client,
  role: string,
  statements: readonly ScriptStatement[],
  source: string,
): Promise<void> {
  const kept = statements.filter(({ sql }) => !leftOut.some((pattern) => pattern.test(sql)));
  const inserts = (at: number): boolean => /^insert\b/i.test(kept[at]?.sql ?? '');
  let inTransaction = false;
  await client.query(`set role ${role}`);
  for (const [at, statement] of kept.entries()) {
    // A run of inserts shares one transaction, because a snapshot's cost grows with the number that wrote a table.
    const batches = !inTransaction && inserts(at);
    try {
      if (batches && !inserts(at - 1) && inserts(at + 1)) await client.query('begin');
      await run(client, role, statement);
      if (batches && inserts(at - 1) && !inserts(at + 1)) await client.query('commit');
    } catch (error) {
      throw new Error(`${source}:${statement.line}: ${messageOf(error)}`);
    }
    if (/^(begin|start)\b/i.test(statement.sql)) inTransaction = true;
    else if (/^(commit|end|abort|rollback(?!.*\bto\b))\b/is.test(statement.sql)) inTransaction = false;
  }
  if (inTransaction) throw new Error(`${source}: it begins a transaction and never commits it`);
  // A dump empties search_path, among other things.
  await client.query('discard all');
}

async function run(
  client: pg.Client,
  role: string,
  { sql, parameters, rows }: ScriptStatement,
): Promise<void> {
  if (/^(\\c(onnect)?|(create|alter|drop)\s+database)\b/i.test(sql))
    throw new Error(
      'Seatrial makes the database itself. Remove this, or dump one database without --create.',
    );
  if (sql.startsWith('\\'))
    throw new Error(`${sql.split(/\s/)[0]} is a command of psql's, not SQL. Remove it.`);
  if (rows !== undefined) return copyInto(client, sql, rows);
  // Many extensions can only be installed by a superuser.
  const installs = /^create\s+extension\b/i.test(sql);
  await client.query(installs ? `reset role; ${sql}; set role ${role}` : sql, parameters);
}
