import { expect, it } from 'vitest';
import { actionsOf, otherNamesOf } from './sql.ts';

it.each([
  ['select * from Orders o join refunds r on true', 'SELECT orders'],
  ['select extract(year from placed), a is distinct from b from public.orders', 'SELECT orders'],
  ['select * from (select 1 from "Odd ""Name""") x for update', 'SELECT Odd "Name"'],
  ["select 'drop table a; --', $x$; delete from b$x$, E'\\'; truncate c'", 'SELECT'],
  ['/* a /* b */ ; drop table c */ -- d;\n select 1', 'SELECT'],
  ['insert into old.refunds(a) values (1) on conflict (a) do update set a = 2', 'INSERT old.refunds!'],
  ['with gone as (delete from a returning *) insert into b select * from gone', 'DELETE a!, INSERT b!'],
  ['update only orders set a = 1', 'UPDATE orders!'],
  ['merge into a using b on true when matched then delete', 'MERGE a!'],
  ['select * into copy from orders', 'CREATE TABLE copy!'],
  ['drop table if exists a, public.b cascade', 'DROP TABLE a!, DROP TABLE b!'],
  ['truncate table a, only b', 'TRUNCATE a!, TRUNCATE b!'],
  ['create unique index on a (b)', 'CREATE INDEX!'],
  ['create materialized view if not exists v as select 1', 'CREATE MATERIALIZED VIEW v!'],
  ['create function f() begin atomic select case when a then 1 end; end; end', 'CREATE FUNCTION f!, COMMIT'],
  ['copy a from stdin; copy a to stdout; copy (select 1 from b) to stdout', 'COPY a!, COPY a, SELECT b'],
  ['explain delete from a; explain (analyze, buffers) delete from b', 'EXPLAIN, DELETE b!'],
  ['prepare p(int) as delete from a where b = $1; execute P(1)', 'PREPARE, DELETE a!'],
  ['start transaction; rollback to savepoint a; abort', 'BEGIN, ROLLBACK TO, ROLLBACK'],
  [' ;; ', ''],
])('names %s', (sql, names) => {
  expect(
    actionsOf(sql)
      .map(({ name, does }) => name + (does === 'write' ? '!' : ''))
      .join(', '),
  ).toBe(names);
});

it('reads a string of many megabytes', () => {
  expect(actionsOf(`insert into a values ('${"x''".repeat(3e6)}')`)).toEqual([
    { name: 'INSERT a', does: 'write' },
  ]);
});

it.each([
  [
    'select * from a x, b left join c using (id) where d in (select 1 from e) order by f, g',
    'SELECT a,SELECT b,SELECT c,SELECT e',
  ],
  ['delete from a using b where extract(year from c) = 1', 'SELECT b'],
  ['insert into a select * from b on conflict (id) do update set c = 1, d = 2', 'SELECT b,UPDATE a'],
  ['merge into a using b on true when matched then delete', 'SELECT b,DELETE a'],
  ['copy a from stdin; revoke all on a from b', ''],
])('finds what else %s does', (sql, names) => {
  expect(otherNamesOf(sql).join()).toBe(names);
});
