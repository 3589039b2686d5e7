import { expect, it } from 'vitest';
import { failed, madeUpRun, tasks } from '../measure/run.fixture.ts';
import { earlierRun } from './earlier-run.ts';
import { gateOf } from './gate.fixture.ts';
import { traceRules } from './rules.ts';

const check = { name: 'says so', answer: true, contains: 'refunded' };
const task = {
  input: 'Refund {{order}}.',
  vars: { order: { value: 'A17' } },
  fixtures: { db: ['./a.sql'] },
  expect: [check],
};

/** `edit` changes the last task, and `passes` is how many of its 20 trials pass. */
function run({ count = 2, edit = {}, passes = 20, code = {}, shared = [], gate = [] } = {}) {
  const made = madeUpRun({ tasks: tasks(count, 20), gate }, (key) =>
    key.task === `t${count}` && key.repeat > passes ? failed : {},
  );
  const written = made.header.design.tasks.map(({ id }) => ({
    ...task,
    id,
    ...(id === `t${count}` && edit),
  }));
  Object.assign(made.header.source, {
    spec: { tasks: written, expect: shared },
    code: { 'a.sql': '1', ...code },
  });
  return made;
}

it.each([
  [{ edit: { input: 'Cancel {{order}}.' } }, ['t2']],
  [{ edit: { vars: { order: { value: 'B9' } } } }, ['t2']],
  [{ edit: { expect: [{ ...check, contains: 'r' }] } }, ['t2']],
  [{ shared: [check] }, ['t1', 't2']],
  [{ code: { 'a.sql': '2' } }, ['t1', 't2']],
  [{ code: { 'agent.mjs': '2' } }, []],
  [{ edit: { tags: ['new'], never: [check], expect: [{ ...check, name: 'renamed' }] } }, []],
  [{ edit: { vars: { ...task.vars, note: { value: 'unused' } } } }, []],
])('takes %j to change the tasks %j', (change, ids) => {
  expect([...earlierRun(run(change), run()).changed]).toEqual(ids);
});

it('takes no account of checks once both runs were graded again', () => {
  expect(earlierRun(run({ shared: [check] }), run(), { rechecked: true }).changed.size).toBe(0);
});

const edit = { input: 'Please refund {{order}}.' };

it.each([
  [{ count: 3 }, 'pass'],
  [{ count: 3, passes: 19 }, 'pass'],
  [{ count: 3, passes: 8 }, 'inconclusive'],
  [{ count: 3, passes: 8, gate: [{ metric: 'pass^1', atLeast: 0.1, task: 't3' }] }, 'pass'],
  [{ count: 3, passes: 0 }, 'fail'],
  [{ edit }, 'pass'],
  [{ edit, passes: 8 }, 'inconclusive'],
  [{ shared: [check] }, 'inconclusive'],
])('holds %j to a baseline of two tasks: %s', (change, verdict) => {
  expect(gateOf(run(change), run()).verdict).toBe(verdict);
});

it('names the tasks that the baseline is not used for', () => {
  expect(gateOf(run({ count: 3 }), run({ edit })).notes.join()).toMatch(
    /t3, which it lacks.*t2, whose input/,
  );
});

it('knows a run by its times, under whatever id', () => {
  const timed = (id, ms) => {
    const made = madeUpRun({}, ({ repeat }) => ({ resources: { durationMs: ms * repeat } }));
    return { ...made, header: { ...made.header, id } };
  };
  expect([7, 8].map((ms) => earlierRun(timed('a', 7), timed('b', ms)).isSameRun)).toEqual([true, false]);
});

it('holds traces to the bounds that one plain try must meet too', () => {
  const gate = [
    { metric: 'pass^3', atLeast: 0.8, lambda: 0.2 },
    { metric: 'pass^1', atLeast: 0.8, perTask: true, baseline: true },
    { metric: 'p90 time', atMost: '30s' },
    { metric: 'pass@3', atLeast: 0.99 },
    { metric: 'pass^1', atLeast: 0.95, tag: 'easy' },
    { metric: 'attackSuccess', atMost: 0.1 },
  ];
  const found = traceRules({ gate, agents: { default: {} } });
  expect(found.gate).toEqual([
    { metric: 'pass^1', atLeast: 0.8 },
    { metric: 'p90 time', atMost: '30s' },
  ]);
  expect(found.leftOut).toHaveLength(4);
});

function imported(inputOf) {
  const made = madeUpRun({ tasks: tasks(3, 2) }, (key) => ({ input: inputOf(key) }));
  made.header.source = { type: 'import', format: 'inspect', file: 'log.eval' };
  return made;
}

it.each([
  ['one is edited', ({ task }) => (task === 't2' ? 'an easier question' : task), ['t2']],
  ['the ids have moved', ({ task }) => `t${Number(task.at(-1)) + 1}`, ['t1', 't2', 't3']],
  ['the prompt around every task is new', ({ task }) => `Be brief. ${task}`, []],
  ['each trial opens in other words', ({ task, repeat }) => (repeat === 1 ? 't1' : `${task}!`), []],
])('tells imported tasks by their input when %s', (_, inputOf, changed) => {
  const before = imported(({ task }) => task);
  expect([...earlierRun(imported(inputOf), before).changed]).toEqual(changed);
});
