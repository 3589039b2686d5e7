import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import { madeUpRuns } from '../../analysis/history/history.fixture.ts';
import { onsetIn } from '../../analysis/history/onset.ts';
import { errored, failed, grid, tasks, unfaulted } from '../../analysis/measure/run.fixture.ts';
import { unknownUsage } from '../../core/usage.ts';
import { renderHistoryCsv, renderHistoryMarkdown } from '../formats/history.ts';
import { renderHistory } from '../terminal/history.ts';
import { history } from './history.ts';
import { report } from './report.ts';

const same = () => ({});
const made = (...args) => history(madeUpRuns(...args));
const failIf = (fails) => (fails ? failed : {});
/** One more trial of the 40 fails in each run. */
const sliding = ({ task, repeat }, at) => failIf(4 * (repeat - 1) + Number(task.slice(1)) <= at);
const onsets = (found) => found.tasks.filter(({ onset }) => onset);

describe('a slide', () => {
  it('is found though no step is clear, and measured', () => {
    const { verdict, figures } = made(10, same, sliding);
    expect(verdict).toBe('worse');
    expect(figures).toMatchObject([{ slide: { verdict: 'slide', perRun: -0.025 }, drops: [] }]);
  });

  it('is not found in a rise, and is left open among few runs', () => {
    expect(made(10, same, (key, at) => sliding(key, 9 - at)).verdict).toBe('no clear decline');
    expect(made(4, same, sliding).verdict).toBe('too few runs');
  });

  const late = (at) => at >= 6;
  it.each([
    ['hard tasks', (at) => ({ tasks: tasks(4 + at, 10) }), ({ task }) => failIf(Number(task.slice(1)) > 4)],
    [
      'harder cells',
      (at) => ({ cells: grid([0], late(at) ? [0, 0.3] : [0]) }),
      ({ lambda }) => failIf(lambda > 0),
    ],
    [
      'a stricter check',
      (at) => ({ spec: { expect: [{ contains: `${late(at)}` }] } }),
      (_, at) => failIf(late(at)),
    ],
    [
      'a new never rule',
      (at) => ({ spec: { never: late(at) ? [{ called: 'x' }] : [] } }),
      (_, at) => failIf(late(at)),
    ],
    [
      'other faults',
      (at) => ({ cells: grid([0], [0.2]), spec: { faults: { use: [`${late(at)}`] } } }),
      (_, at) => failIf(late(at)),
    ],
    ['more trials of one seed', (at) => ({ tasks: tasks(4, 5 + at) }), ({ repeat }) => failIf(repeat > 5)],
    [
      'a less lucky seed',
      (at) => ({ seed: late(at) ? 2 : 1 }),
      ({ repeat }, at) => failIf(late(at) && repeat === 1),
    ],
    [
      'errors in the easy tasks',
      same,
      ({ task }, at) => (task === 't1' ? failed : task < `t${at / 2}` ? errored : {}),
    ],
  ])('is not made by %s', (_, designOf, script) => {
    const { verdict, figures } = made(12, designOf, script);
    expect(figures[0].points.at(-1).value).toBeLessThan(figures[0].points[0].value);
    expect([verdict, figures[0].slide.perRun]).toEqual(['no clear decline', 0]);
  });

  it('is not hidden by easy tasks, an edit, or a seed for each run', () => {
    const diluted = made(
      10,
      (at) => ({ tasks: tasks(4 + 2 * at, 10) }),
      (key, at) => (Number(key.task.slice(1)) > 4 ? {} : sliding(key, at + 15)),
    );
    const [{ points }] = diluted.figures;
    expect(points.at(-1).value).toBeGreaterThan(points[0].value);
    const edited = made(10, (at) => ({ spec: { expect: [{ contains: `${at >= 5}` }] } }), sliding);
    for (const { figures } of [diluted, edited, made(10, (seed) => ({ seed }), sliding)])
      expect(figures[0].slide.verdict).toBe('slide');
  });

  it('is left open if the checks change in every run', () => {
    const found = made(10, (at) => ({ spec: { expect: [{ contains: `${at}` }] } }), sliding);
    expect(found.verdict).toBe('too few runs');
    expect(found.runs[1].changes).toEqual([expect.stringMatching(/^tasks t1.* changed$/)]);
  });

  it('is found in cost and in time, whose small steps are no drops', () => {
    const found = made(
      10,
      () => ({ gate: [{ metric: 'p50 time', atMost: '1s' }] }),
      (_, at) => ({ usage: { ...unknownUsage, usd: 1 + at / 10 }, resources: { durationMs: 100 + at } }),
    );
    expect(found.figures.slice(1)).toMatchObject([
      { name: 'p50 time at ε 0, λ 0', limits: [1000], slide: { verdict: 'slide', perRun: 1 }, drops: [] },
      { name: 'cost of a trial', slide: { verdict: 'slide', perRun: 0.1 }, drops: [] },
    ]);
    expect(found.runs[0].usd).toBe(40);
  });
});

it('finds a drop in the latest run, and leaves out one that was made up', () => {
  const dropAt = (bad) =>
    made(6, same, ({ repeat }, at) => failIf(at === bad && repeat <= 5)).figures[0].drops;
  expect([dropAt(5), dropAt(3)]).toEqual([[{ before: 4, run: 5, change: -0.5 }], []]);
});

it("gives each of the gate's figures as the gate does, and none where stress never arrived", () => {
  const gate = [
    { metric: 'pass^3', atLeast: 0.5, lambda: 0.2 },
    { metric: 'silentFailures', atMost: 0.1, lambda: 0, task: 't1' },
    { metric: 'volume', atLeast: 0.5 },
    { metric: 'outcomeConsistency', atLeast: 0.5 },
  ];
  const runs = madeUpRuns(
    3,
    () => ({ gate, cells: grid([0], [0, 0.2]) }),
    (key, at) => (at ? sliding(key, 5 * at) : unfaulted),
  );
  const [, ...figures] = history(runs.toReversed()).figures;
  expect(figures[0].points[0]).toBeNull();
  for (const at of [1, 2]) {
    const estimates = report(runs[at]).gate.rules.flatMap(({ metric, estimate }) => (metric ? estimate : []));
    expect(figures.map(({ points }) => points[at].value)).toEqual(estimates.map(({ value }) => value));
    expect(figures.map(({ points }) => points[at].low)).toEqual(estimates.map(({ low }) => low));
  }
});

describe('the run in which a task began to fail', () => {
  const breaks =
    (from, until = 99) =>
    ({ task, repeat }, at) =>
      failIf(task === 't3' && at >= from && at < until && repeat <= 7);

  it('is found, with its counts and a failed trial', () => {
    const onset = {
      before: { run: 4, passed: 10 },
      after: { run: 5, passed: 3 },
      trial: 'default-t3-0-0-1',
      evidence: 'clear',
    };
    expect(onsets(made(8, same, breaks(5)))).toMatchObject([{ task: 't3', onset }]);
  });

  it('is not named once the task passes again', () => {
    expect(onsets(made(12, same, breaks(6, 11)))).toEqual([]);
  });

  it('is named with a doubt if the task was edited then, or has few trials', () => {
    const always = ({ task }, at) => failIf(task === 't1' && at === 2);
    const edited = made(3, (at) => ({ spec: { tasks: [{ id: 't1', input: `${at === 2}` }] } }), always);
    const small = made(3, () => ({ tasks: tasks(2, 1) }), always);
    expect([edited, small].map((found) => onsets(found)[0].onset.evidence)).toEqual(['edited', 'few-trials']);
    expect([edited.verdict, small.verdict]).not.toContain('worse');
  });

  it('has the exact chance of so clear a split, times the splits that there are', () => {
    const unit = (name, values) =>
      values.map((value, run) => ({ run, value, seed: 1, unit: name, draw: name }));
    const { run, p } = onsetIn([
      ...unit('a', [0, 0, 1, 1]),
      ...unit('b', [0, 0, 0, 1]),
      ...unit('c', [0, 0, 1, 1]),
    ]);
    expect([run, p]).toEqual([2, expect.closeTo(3 * (1 / 6) * (1 / 2) * (1 / 6), 12)]);
  });
});

it('tells apart long names that differ only at the end', () => {
  const ids = ['one', 'two'].map((end) => `${'a-long-name-'.repeat(5)}${end}`);
  const found = made(8, () => ({ tasks: ids.map((id) => ({ id, tags: [], trials: 2 })) }), same);
  for (const id of ids) expect(renderHistory(found, { colour: false, width: 80 })).toContain(id);
});

it("keeps users' text as text in each format, and within a narrow terminal", () => {
  const id = '=@x\u001b[2J|<b>';
  const found = made(
    8,
    () => ({ tasks: [{ id, tags: [], trials: 10 }] }),
    (_, at) => failIf(at > 4),
  );
  found.runs[5].commit.subject = 'Fix #12 \u001b[2J';
  const text = renderHistory(found, { colour: false, width: 60 });
  expect(text).toMatch(/^WORSE .*began to fail in run 6\s+\(6cccccc\s+Fix/s);
  expect(text).not.toContain('\u001b');
  expect(
    text.split('\n').filter((line) => stringWidth(line) > 60 && !line.includes('seatrial show')),
  ).toEqual([]);
  expect(renderHistoryMarkdown(found)).toMatch(/\\\|`<b>` began to fail.*`#12`/);
  expect(renderHistoryCsv(found)).toMatch(/"task","'=@x.*",0,,,10\r\n$/);
});
