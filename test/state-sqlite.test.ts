import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import Database from 'libsql';
import { describe, expect, it, onTestFinished } from 'vitest';
import { applyChanges } from '../src/analysis/measure/state.ts';
import { sqlite } from '../src/env/services/sqlite/sqlite.ts';

const orders =
  "create table orders (id integer primary key, item text); insert into orders values (1, 'pen');";

async function started(fixture) {
  const dir = mkdtempSync(join(tmpdir(), 'sqlite-'));
  mkdirSync(join(dir, 'trial'));
  const teardowns = [];
  const defer = (teardown) => teardowns.push(teardown);
  const start = await sqlite.prepare({ type: 'sqlite', fixture }, { specDir: dir, dir, defer });
  const scope = { values: {}, references: {} };
  const service = await start({ dir: join(dir, 'trial'), fixtures: [], slot: 1, scope });
  // With no busy timeout, so that any lock of ours would make it fail.
  const writer = new Database(service.references.path);
  writer.exec('pragma synchronous = off');
  onTestFinished(async () => {
    writer.close();
    await service.stop();
    for (const teardown of teardowns) await teardown();
    rmSync(dir, { recursive: true });
  });
  return { service, writer, dir, start, scope };
}

const row = (target, before, after) => ({ type: 'row', target, before, after });
const pen = { id: 1, item: 'pen' };

describe.each(['delete', 'wal', 'persist'])('with journal_mode = %s', (mode) => {
  const fixture = `pragma journal_mode = ${mode}; ${orders}`;

  it('reports an open transaction only once it commits, even if it has spilt to disk', async () => {
    const { service, writer } = await started(fixture);
    writer.exec(`pragma journal_mode = ${mode}; pragma cache_size = 1; begin exclusive; delete from orders;
      with recursive n(i) as (select 2 union all select i + 1 from n where i < 3001)
      insert into orders select i, hex(randomblob(100)) from n`);
    expect(await service.changes()).toEqual([]);
    writer.exec('commit');
    const changes = await service.changes();
    expect(changes).toHaveLength(3001);
    expect(changes[0]).toEqual(row('orders', pen, null));
  });

  it('never makes a writer wait, and misses none of its writes', async () => {
    const { service, writer } = await started(fixture);
    const changes = [];
    for (let id = 2; id < 30; id++) {
      const taking = service.changes();
      await new Promise(setImmediate);
      writer.exec(`insert into orders values (${id}, 'x')`);
      changes.push(...(await taking));
    }
    changes.push(...(await service.changes()));
    expect(changes.map(({ after }) => after.id)).toEqual(Array.from({ length: 28 }, (_, i) => i + 2));
  });
});

it('lists the rows that a DROP or an ALTER lost', async () => {
  const { service, writer } = await started(orders);
  writer.exec('alter table orders drop column item');
  expect(await service.changes()).toEqual([
    { type: 'table', target: 'orders', action: 'alter' },
    row('orders', pen, { id: 1 }),
  ]);
  writer.exec('drop table orders');
  expect(await service.changes()).toEqual([
    { type: 'table', target: 'orders', action: 'drop' },
    row('orders', { id: 1 }, null),
  ]);
});

it.each([
  ['deleted', (path) => rmSync(path)],
  ['overwritten', (path) => writeFileSync(path, 'not a database '.repeat(100))],
])('takes a file that was %s for the loss of every table', async (_, destroy) => {
  const { service } = await started(orders);
  destroy(service.references.path);
  expect(await service.changes()).toEqual([
    { type: 'table', target: 'orders', action: 'drop' },
    row('orders', pen, null),
  ]);
});

it('sees no change in a VACUUM, and copies nothing while no byte changes', async () => {
  const { service, writer, dir } = await started(
    'create table t (a); insert into t values (1), (2), (3); delete from t where a = 1',
  );
  expect(await service.changes()).toEqual([]);
  expect(readdirSync(dir).filter((name) => name.startsWith('slot'))).toEqual([]);
  writer.exec('vacuum');
  expect(await service.changes()).toEqual([]);
});

it('goes on from changes that an earlier trial already made', async () => {
  const { service, writer, dir, start, scope } = await started(orders);
  writer.exec("insert into orders values (2, 'ink')");
  const first = await service.changes();
  mkdirSync(join(dir, 'next'));
  const next = await start({ dir: join(dir, 'next'), fixtures: [], slot: 2, scope });
  const other = new Database(next.references.path);
  other.exec("insert into orders values (2, 'ink')");
  expect(await next.changes()).toBe(first);
  other.exec('delete from orders where id = 1');
  other.close();
  expect(await next.changes()).toEqual([row('orders', pen, null)]);
  expect(await next.state()).toEqual({ orders: [{ id: 2, item: 'ink' }] });
  await next.stop();
});

it('reads odd names, odd values and full-text tables', async () => {
  const { service, writer } = await started(
    'create table "a""b" (rowid, v); create virtual table notes using fts5(body)',
  );
  writer.exec(`insert into "a""b" values (9007199254740993, x'00ff'), (0.1 + 0.2, cast(x'ff' as text)), (9e999, null);
    insert into notes values ('hello')`);
  expect((await service.changes()).map(({ after }) => after)).toEqual([
    { rowid: '9007199254740993', v: '00ff' },
    { rowid: 0.1 + 0.2, v: '\ufffd' },
    { rowid: 'Inf', v: null },
    { body: 'hello' },
  ]);
});

it('gives changes that turn the first state into the real one, after any statements', async () => {
  const table = fc.constantFrom('a', 'b');
  const value = fc.constantFrom('1', '2', '2.5', "'x'", "'X'", "'1'", 'null');
  const shape = fc.constantFrom(
    '(k, v)',
    '(k integer primary key, v text collate nocase)',
    '(k text primary key, v)',
    '(k collate nocase primary key, v) without rowid',
  );
  const statement = fc
    .tuple(table, table, value, value, shape)
    .chain(([t, other, k, v, columns]) =>
      fc.constantFrom(
        ...Array(4).fill(`insert or replace into ${t} (k, v) values (${k}, ${v})`),
        ...Array(2).fill(`create table ${t} ${columns}`),
        `update ${t} set v = ${v}`,
        `update ${t} set k = ${k} where v is ${v}`,
        `delete from ${t} where k is ${k}`,
        `delete from ${t}`,
        `drop table ${t}`,
        `alter table ${t} add column w default ${v}`,
        `alter table ${t} drop column w`,
        `alter table ${t} rename to ${other}`,
        'vacuum',
        'pragma journal_mode = wal',
      ),
    );
  const sorted = (state) =>
    Object.fromEntries(
      Object.entries(state).map(([name, rows]) => [name, rows.map((r) => JSON.stringify(r)).sort()]),
    );

  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(statement, { maxLength: 5 }), { minLength: 8 }), async (steps) => {
      const { service, writer } = await started('create table a (k, v); insert into a values (1, 1), (1, 1)');
      let state = await service.state();
      for (const step of steps) {
        for (const sql of step) {
          try {
            writer.exec(sql);
          } catch (error) {
            expect(error.code).toMatch(/^SQLITE_(ERROR|CONSTRAINT|MISMATCH)/);
          }
        }
        state = applyChanges(state, await service.changes());
        const names = writer.prepare("select name from sqlite_schema where type = 'table'").all();
        const real = names.map(({ name }) => [name, writer.prepare(`select * from ${name}`).all()]);
        expect(sorted(state)).toEqual(sorted(Object.fromEntries(real)));
      }
    }),
    { numRuns: 25 },
  );
});
