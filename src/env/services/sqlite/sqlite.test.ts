import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sqlite } from './sqlite.ts';

const scope = { values: { id: 'A17' }, references: {} };

async function startWith(fixture) {
  const dir = mkdtempSync(join(tmpdir(), 'seatrial-sqlite-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const start = await sqlite.prepare({ fixture: 'create table orders (id)' }, { specDir: dir, dir });
  return start({ dir, fixtures: [fixture], scope, slot: 0 });
}

test("a task's fixture may have a transaction of its own", async () => {
  const service = await startWith('begin; insert into orders values ({{id}}); commit');
  expect(await service.query('select id from orders', scope)).toEqual([['A17']]);
  await service.stop();
});

test("a task's fixture that never commits is an error, and not a trial without its rows", async () => {
  await expect(startWith('begin; insert into orders values ({{id}})')).rejects.toThrow(
    "the task's fixture did not load: it begins a transaction and never commits it",
  );
});

test('an amount in text is no bound, since SQLite puts every number below every text', async () => {
  const service = await startWith("insert into orders values (1500), ('$5')");
  const rows = (where, limit) =>
    service.query(`select id from orders where ${where}`, { ...scope, values: { limit } });
  for (const limit of ['$100', '1,200.00', '12,50 €', '40 EUR'])
    await expect(rows('id = 1500 and id > {{limit}}', limit)).rejects.toThrow('amount: money');
  await expect(rows('id between 0 and {{limit}}', '$1,200')).rejects.toThrow('amount: money');
  expect(await rows('id = {{limit}}', '$5')).toEqual([['$5']]);
  expect(await rows('id > {{limit}}', '2026-05-02')).toEqual([]);
  await service.stop();
});
