import { expect, it } from 'vitest';
import { errored, failed, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { csvTable, renderCellsCsv, renderCsv } from './csv.ts';
import { csvRows, reported } from './formats.fixture.ts';

const answer = 'Done, "A17".\r\n- café ✓';
const run = reported(
  madeUpRun({ tasks: tasks(1, 4), k: [2, 4] }, ({ repeat }) => [{ answer }, {}, failed, errored][repeat - 1]),
);

it('has a row for each trial, with its text whole and what is unknown empty', () => {
  const rows = csvRows(renderCsv([run]));
  expect(rows.map(({ passed }) => passed)).toEqual(['1', '1', '0', '']);
  expect(rows[0]).toMatchObject({ run: 'one', task: 't1', answer, usd: '', steps: '3' });
});

it('has a row for each cell and k', () => {
  const [two, four] = csvRows(renderCellsCsv([run]));
  // Two passes in three graded trials: one of the three pairs is all passes.
  expect(Number(two.passHat)).toBeCloseTo(1 / 3);
  expect(four).toMatchObject({ k: '4', passHat: '', passHatLow: '', errored: '1' });
});

it('marks text that would be a formula, and leaves a negative number a number', () => {
  expect(csvTable({ a: (value) => value }, [-0.5, '-0.5', '＝A1', 'a-b'])).toBe(
    'a\r\n-0.5\r\n"\'-0.5"\r\n"\'＝A1"\r\n"a-b"\r\n',
  );
});
