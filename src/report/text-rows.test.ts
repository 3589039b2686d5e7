import { expect, it } from 'vitest';
import { failed, grid, madeUpRun, tasks } from '../measure/run.fixture.ts';
import { report } from './report.ts';
import { renderReport } from './terminal/run.ts';

it('says that a task is steady on the grid alone, where there are conditions', () => {
  const textOf = (cells) => {
    const run = madeUpRun({ tasks: tasks(2, 3), cells }, ({ condition }) =>
      condition === 'plain' ? {} : failed,
    );
    return renderReport(report(run), { colour: false, width: 120 });
  };
  const clean = grid([0], [0]);
  expect(textOf([...clean, { ...clean[0], condition: 'sharded' }])).toContain(
    '2 steady · not counting conditions',
  );
  expect(textOf(clean)).not.toContain('not counting');
});
