import { expect, it } from 'vitest';
import { cellName } from '../../analysis/measure/cells.ts';
import { errored, failed, grid, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { blankStep } from '../../core/step.ts';
import { reported } from '../formats/formats.fixture.ts';
import { conversationOf } from './conversation.ts';
import { overviewOf } from './overview.ts';
import { pageOf, rowsOf } from './rows.ts';

const run = madeUpRun({ tasks: tasks(3, 10), cells: grid([0], [0, 0.2]) }, ({ task, repeat, lambda }) => {
  if (task === 't2' && repeat === 3) return null;
  const fails = task === 't3' || (task === 't2' && lambda > 0 && repeat > 8);
  return {
    confidence: repeat / 10,
    resources: { durationMs: 30 * repeat, steps: repeat, modelCalls: 0, errors: 0, callLatencyMs: 1 },
    ...(fails && failed),
    ...(task === 't1' && repeat === 1 && errored),
  };
});
const { report, plots } = overviewOf(reported(run));
const [[agent], [{ grid: rows, calibration, histograms }]] = [report.agents, plots];

it('puts each trial at its own repeat in the grid, with the weakest task first', () => {
  expect(rows.map(({ id, group, marks }) => [id, group, ...marks])).toEqual([
    ['t3', 'failing', 'ffffffffff', 'ffffffffff'],
    ['t2', 'flaky', 'pp-ppppppp', 'pp-pppppff'],
    ['t1', 'steady', 'eppppppppp', 'eppppppppp'],
  ]);
});

it('leads from each mark to exactly the trials that it counts', () => {
  const found = (filter) =>
    ['passed', 'failed'].map((outcome) => pageOf(rowsOf(run), { ...filter, outcome }).total);
  const marks = [
    ...agent.cells.map((cell) => [{ cell: cellName(cell) }, cell.trials.passed, cell.trials.failed]),
    ...agent.recovery.map(({ kind, passed, graded }) => [{ fault: kind }, passed, graded - passed]),
    ...report.causes.map(({ cause, count }) => [{ cause }, 0, count]),
    ...calibration.map(({ bin, passed, graded }) => [{ confidence: `${bin}` }, passed, graded - passed]),
    ...['time', 'steps'].flatMap((name) =>
      histograms[name].map((bin) => [{ [name]: `${bin.from}..${bin.to}` }, bin.passed, bin.failed]),
    ),
  ];
  expect(marks.length).toBeGreaterThan(30);
  for (const [filter, ...counts] of marks) expect(found(filter), JSON.stringify(filter)).toEqual(counts);
  expect(histograms.time.reduce((total, bin) => total + bin.passed + bin.failed, 0)).toBe(56);
  expect(histograms.cost).toBeNull();
});

it('plots the bins that the calibration metric rests on', () => {
  const error = calibration.reduce(
    (total, { confidence, value, graded }) => total + graded * Math.abs(confidence - value),
    0,
  );
  expect(1 - error / 56).toBeCloseTo(agent.metrics.calibration, 12);
});

it('gives each message once, through a retry, and marks a history that was rewritten', () => {
  const [user, answer, tool] = ['user', 'assistant', 'tool'].map((role) => ({ role, content: role }));
  const ask = (index, messages, text) => ({
    ...blankStep,
    index,
    kind: 'model',
    prompt: { messages },
    completion: text && { text, toolCalls: [] },
  });
  const summary = { role: 'user', content: 'summary' };
  const said = conversationOf([
    ask(1, [user]),
    ask(2, [user], 'assistant'),
    ask(4, [user, answer, tool], 'more'),
    ask(5, [summary]),
  ]);
  expect(said.map(({ step, content, afresh }) => [step, content, afresh])).toEqual([
    [1, 'user', undefined],
    [2, 'assistant', undefined],
    [4, 'tool', undefined],
    [4, 'more', undefined],
    [5, 'summary', true],
  ]);
});

it('finds trials by their mark, and by a check that they failed', () => {
  const missed = (name) => ({ ...failed, checks: [{ name, role: 'expect', outcome: 'failed' }] });
  const scripted = [missed('tone'), { ...missed('total'), severity: 'catastrophic' }, {}];
  const all = rowsOf(madeUpRun({ tasks: tasks(1, 3) }, ({ repeat }) => scripted[repeat - 1]));
  const repeats = (filter) => pageOf(all, filter).rows.map(({ repeat }) => repeat);
  expect([{ mark: 'failed' }, { mark: 'catastrophic' }, { check: 'tone' }].map(repeats)).toEqual([
    [1],
    [2],
    [1],
  ]);
});

it("says when a mark's place is not its repeat, so that it leads to no other trial", () => {
  const gapped = madeUpRun({ tasks: tasks(2, 2) }, ({ task, repeat }) =>
    task === 't1' ? { repeat: repeat + 1 } : {},
  );
  expect(overviewOf(reported(gapped)).plots[0].grid.map(({ renumbered }) => renumbered)).toEqual([
    true,
    undefined,
  ]);
});

it("shows once a reply that is the model's own text, and each result of a tool though two are the same", () => {
  const [hello, again] = ['Hello', 'Again'].map((content) => ({ role: 'user', content }));
  const asks = { role: 'assistant', content: '', toolCalls: [{ id: '1', name: 'pay', arguments: {} }] };
  const [result, done] = [
    { role: 'tool', content: 'ok' },
    { role: 'assistant', content: 'Done' },
  ];
  const turn = (...history) => [
    { kind: 'user', arguments: history.at(-1).content },
    { kind: 'model', prompt: { messages: history }, completion: { text: '', toolCalls: asks.toolCalls } },
    {
      kind: 'model',
      prompt: { messages: [...history, asks, result] },
      completion: { text: 'Done\n', toolCalls: [] },
    },
    { kind: 'reply', arguments: 'Done' },
  ];
  const steps = [...turn(hello), ...turn(hello, done, again)].map((step, i) => ({
    ...blankStep,
    index: i + 1,
    ...step,
  }));
  expect(conversationOf(steps).map(({ step, content }) => `${step} ${content}`)).toEqual([
    '1 Hello',
    '2 ',
    '3 ok',
    '4 Done',
    '5 Again',
    '6 ',
    '7 ok',
    '8 Done',
  ]);
});
