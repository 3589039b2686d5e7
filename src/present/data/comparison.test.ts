import stringWidth from 'string-width';
import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { unknownUsage } from '../../core/usage.ts';
import { openRun } from '../../engine/run/open.ts';
import { fileWith } from '../../ingest/importers/results.fixture.ts';
import { renderComparisonMarkdown } from '../formats/markdown.ts';
import { renderComparison } from '../terminal/comparison.ts';
import { compare } from './comparison.ts';

const run = (location: string, script?, fields = {}) => ({
  ...madeUpRun({ tasks: tasks(4, 20), ...fields }, script),
  location,
});
const costing = (usd: number) => ({ usage: { ...unknownUsage, usd } });

// One task of four loses half its 20 trials: 1.96 √((0.25/19)/16 + (1.96/80)²) + 1/160 = 0.0802.
it('gives each later run minus the first, and the task that changed', () => {
  const found = compare([
    run('a/old'),
    run('a/new', ({ task, repeat }) => (task === 't2' && repeat > 10 ? failed : {})),
  ]);
  expect(found.differences[0]).toMatchObject({
    metric: 'pass^1',
    epsilon: 0,
    lambda: 0,
    of: 'new',
    against: 'old',
    value: -0.125,
    low: expect.closeTo(-0.2052, 4),
    high: expect.closeTo(-0.0448, 4),
    taskSe: expect.closeTo(0.125),
  });
  expect(found.changedTasks).toMatchObject([{ task: 't2', before: 1, after: 0.5, clear: true }]);
  expect(JSON.parse(JSON.stringify(found))).toEqual(found);
});

it('leaves a task out of both sides when one has no grade for it', () => {
  const hard =
    (how) =>
    ({ task }) =>
      task === 't1' ? how : {};
  const found = compare([run('old', hard(failed)), run('new', hard(errored))]);
  expect(found.differences[0]).toMatchObject({ value: 0, before: 1 });
  expect(found.warnings).toEqual([expect.stringContaining('new: 20 trials errored')]);
  expect(compare([run('old'), run('new', () => errored)]).differences[0]).toMatchObject({
    value: null,
    low: null,
  });
});

it('says which tasks the heading and the ranking are on, where they differ', async () => {
  const found = compare([await openRun(fileWith('task,agent,pass\na,x,1\nb,x,0\nc,x,1\nb,y,1\nc,y,1\n'))]);
  for (const text of [
    renderComparison(found, { colour: false, width: 200 }),
    renderComparisonMarkdown(found),
  ]) {
    expect(text).toMatch(/2 shared tasks of 3.*0\.500.*0\.667.*its own graded tasks.*x on 3 and y on 2/s);
    expect(text).not.toContain('seatrial compare');
  }
  expect(renderComparison(compare([run('a'), run('b')]), { colour: false, width: 200 })).not.toContain(
    'shared',
  );
});

const rivals = run(
  'both',
  ({ agent, lambda, repeat }) => ({
    ...costing(agent === 'cheap' ? 0.01 : 0.1),
    ...(repeat > (agent === 'cheap' ? 16 : lambda > 0 ? 4 : 18) ? failed : {}),
  }),
  { agents: ['dear', 'cheap'], cells: grid([0], [0, 0.2]), k: [1, 3, 5] },
);

it("compares one run's agents, whose ranks may differ by pass^1 and by volume", () => {
  const { pass1, volume } = compare([rivals]).rankings;
  expect([pass1, volume].map((standings) => standings.map(({ label }) => label))).toEqual([
    ['dear', 'cheap'],
    ['cheap', 'dear'],
  ]);
});

it('shows a dear agent beaten by plain retries of a cheap one', () => {
  const points = compare([rivals]).frontier?.points.filter(({ onFrontier }) => onFrontier);
  expect(points?.map(({ label, tries }) => `${label} ${tries}`)).toEqual([
    'cheap 1',
    'cheap 2',
    'cheap 3',
    'cheap 5',
  ]);
  expect(compare([run('priced', () => costing(1)), run('unpriced')]).frontier).toBeNull();
});

it('reports holdout tasks apart', () => {
  const fields = {
    tasks: tasks(4, 20).map((task) => ({ ...task, tags: task.id === 't4' ? ['holdout'] : [] })),
  };
  const found = compare([
    run('old', undefined, fields),
    run('new', ({ task }) => (task === 't4' ? failed : {}), fields),
  ]);
  expect([found, found.holdout].map((part) => [part?.tasks, part?.differences[0]?.value])).toEqual([
    [3, 0],
    [1, -1],
  ]);
  expect(renderComparison(found, { colour: false, width: 100 })).toMatch(
    /^NO CLEAR CHANGE.*\nHoldout.*\nWORSE/s,
  );
});

it('refuses one agent alone, and runs with nothing in common', () => {
  expect(() => compare([run('a')])).toThrow('Name two runs');
  expect(() =>
    compare([run('a'), run('b', undefined, { tasks: [{ id: 'x', tags: [], trials: 2 }] })]),
  ).toThrow('share no task');
  expect(() => compare([run('a'), run('b', undefined, { cells: grid([0], [0.1]) })])).toThrow(
    'share no cell',
  );
});

it.each([60, 80, 120])('keeps within %d columns, and says what retries assume', (width) => {
  const text = renderComparison(compare([rivals]), { colour: true, width });
  expect(Math.max(...text.split('\n').map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
  expect(renderComparison(compare([rivals]), { colour: false, width }).replace(/\s+/g, ' ')).toContain(
    'assume that a failure can be detected',
  );
});

it('lets no name move the cursor', () => {
  const fields = { tasks: [{ id: 'x\u001b[2J', tags: [], trials: 5 }] };
  const found = compare([run('a\u001b[2J', undefined, fields), run('b\u001b[2J', () => failed, fields)]);
  expect(renderComparison(found, { colour: false, width: 100 })).not.toContain('\u001b');
});

it('prints one ranking where volume is pass^1, and no interval that rules out nothing', () => {
  const text = (fields) =>
    renderComparison(compare([run('old', () => failed, fields), run('new', undefined, fields)]), {
      width: 100,
      colour: false,
    });
  const single = text({ tasks: tasks(4, 1) });
  expect(single).toContain('By pass^1');
  expect(single).not.toContain('By volume');
  expect(single).toMatch(/t1 .*\+1\.000 too few trials to tell/);
  expect(text({ k: [1, 2] })).toContain('By volume');
  expect(text({ cells: grid([0], [0, 0.2]) })).toContain('By volume');
});
