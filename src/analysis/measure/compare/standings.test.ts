import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { mean } from '../arithmetic.ts';
import { arrange } from '../cells.ts';
import { groupBy } from '../grouping.ts';
import { failed, madeUpRun, tasks } from '../run.fixture.ts';
import { frontier, retried } from './standings.ts';

const published = new URL(
  '../../../../../shared/data/agents-that-matter/plot_data_0409.csv',
  import.meta.url,
);

it.skipIf(!existsSync(published))(
  'finds 6 of the 13 agents of "AI Agents That Matter" undominated (needs ../shared/data)',
  () => {
    const rows = parse(readFileSync(published), { columns: true });
    const agents = [...groupBy(rows, ({ strategy, model }) => `${strategy} ${model}`).values()].map(
      (runs) => ({
        cost: mean(runs.map((run) => Number(run.total_cost))),
        reliability: mean(runs.map((run) => Number(run.accuracy))),
      }),
    );
    expect([agents.length, frontier(agents).length]).toEqual([13, 6]);
  },
);

it('keeps ties, and drops what is only as good on one count', () => {
  const options = [
    [2, 0.9],
    [1, 0.5],
    [1, 0.5],
    [1, 0.4],
    [3, 0.9],
  ].map(([cost, reliability]) => ({ cost, reliability }));
  expect(frontier(options)).toEqual([options[1], options[2], options[0]]);
});

// A pass costs 1, and two failures 4 each. Of the six ordered pairs, two cost 1, two cost 5 and two cost 8.
it('prices retries over every order of the trials', () => {
  const [{ cells }] = arrange(
    madeUpRun({ tasks: tasks(1, 3) }, ({ repeat }) => (repeat === 1 ? {} : failed)),
  );
  const retry = (tries: number) => retried(cells[0], tries, ({ outcome }) => (outcome === 'passed' ? 1 : 4));
  expect(retry(1)?.cost).toBeCloseTo(3);
  expect(retry(2)).toMatchObject({
    cost: expect.closeTo(14 / 3),
    reliability: { value: expect.closeTo(2 / 3) },
  });
  expect(retry(4)).toBeNull();
});

it('takes no rounding error for an advantage', () => {
  const best = { cost: 0.0124, reliability: 0.3 };
  const noisy = [
    { cost: 0.012399999999999998, reliability: 0.2 },
    { cost: 0.02, reliability: 0.1 + 0.2 },
  ];
  expect(frontier([...noisy, best])).toEqual([best]);
  expect(frontier([best, { cost: 0.012399, reliability: 0.2 }])).toHaveLength(2);
});
