import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { InputError } from '../../core/errors.ts';
import { openRun } from '../../engine/run/open.ts';
import { report } from '../../present/data/report.ts';

const folder = mkdtempSync(join(tmpdir(), 'seatrial-import-'));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;
function saved(content: string | Buffer): string {
  const file = join(folder, `${++files}.json`);
  writeFileSync(file, content);
  return file;
}

const traj = [
  { role: 'system', content: 'Be kind.' },
  { role: 'user', content: 'Cancel Zoë’s flight.' },
  {
    role: 'assistant',
    content: null,
    tool_calls: [{ id: 'c', function: { name: 'cancel', arguments: '{"id":7}' } }],
  },
  { role: 'tool', tool_call_id: 'c', name: 'cancel', content: 'done' },
  { role: 'assistant', content: 'Cancelled.', tool_calls: null },
];
const result = (task_id: number, trial: number, reward: number, fields = {}) => ({
  task_id,
  reward,
  info: {},
  traj,
  trial,
  ...fields,
});
const results = [
  result(10, 0, 1),
  result(2, 1, 0.5),
  result(2, 0, 0.9999999),
  result(10, 1, 0),
  result(10, 2, 1),
];
const sample = JSON.stringify(results);

const published = '../shared/data/tau-bench/gpt-4o-airline.json';
it.skipIf(!existsSync(published))(`gives the published figures (skipped without ${published})`, async () => {
  const run = await openRun(published);
  const [agent] = report(run).agents;
  const [{ passHat, passAt }] = agent.cells;
  const near = (values: number[]) => values.map((value) => expect.closeTo(value, 5));
  expect(Object.values(passHat).map(({ value }) => value)).toEqual(near([0.42, 0.273333, 0.22, 0.2]));
  expect(Object.values(passAt).map(({ value }) => value)).toEqual(near([0.42, 0.566667, 0.66, 0.72]));
  expect(passHat[1]).toMatchObject({
    low: expect.closeTo(0.3507, 4),
    high: expect.closeTo(0.4917, 4),
    taskSe: expect.closeTo(0.052216, 6),
    tasks: 50,
  });
  expect(run.trials.flatMap(({ actions }) => actions).filter((action) => action !== 'respond')).toHaveLength(
    1164,
  );
  expect(agent.weightedVolume).toBeNull();
});

it('passes only a reward of 1, and stops k at the fewest trials', async () => {
  const { trials, header } = await openRun(saved(sample));
  expect(trials.map(({ task, repeat, outcome }) => `${task} ${repeat} ${outcome}`)).toEqual([
    '2 1 passed',
    '2 2 failed',
    '10 1 passed',
    '10 2 failed',
    '10 3 passed',
  ]);
  expect(header.design.k).toEqual([1, 2]);
  expect(header.notes).toEqual([
    expect.stringContaining('1 trial earned partial'),
    expect.stringContaining('different numbers of trials'),
  ]);
});

it('reads steps, whether calls are native or written as text', async () => {
  const written = [
    traj[1],
    { role: 'assistant', content: 'Thought:\nGo.\nAction:\n{"name": "cancel", "arguments": {"id": 7}}' },
    { role: 'user', content: 'API output: done' },
    traj[4],
  ];
  const run = await openRun(saved(JSON.stringify([result(0, 0, 1), result(0, 1, 1, { traj: written })])));
  for (const trial of run.trials) {
    expect(trial).toMatchObject({
      answer: 'Cancelled.',
      actions: ['cancel', 'respond'],
      resources: { modelCalls: 2 },
    });
    expect(await run.steps(trial)).toMatchObject([
      { index: 1, kind: 'user', arguments: 'Cancel Zoë’s flight.' },
      { kind: 'model', occurrence: 1 },
      { kind: 'tool', name: 'cancel', arguments: { id: 7 }, result: 'done' },
      { kind: 'model', occurrence: 2 },
    ]);
  }
});

it('counts a crash as a failure, as τ-bench does, and says so', async () => {
  const crash = result(0, 0, 0, { traj: [], info: { error: 'context too long', traceback: 'Traceback' } });
  const { trials, header } = await openRun(saved(JSON.stringify([crash])));
  expect(trials).toMatchObject([
    { outcome: 'failed', severity: 'bounded', actions: null, stderr: 'Traceback' },
  ]);
  expect(header.notes).toEqual([expect.stringContaining('1 trial crashed')]);
});

it.each([
  ['a byte order mark', `\uFEFF${sample}`],
  ['UTF-16', Buffer.from(`\uFEFF${sample}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\uFEFF${sample}`, 'utf16le').swap16()],
  ['another order and layout', `\r\n${JSON.stringify(results.toReversed(), null, 2)}\r\n`],
])('reads the same trials and ids from %s', async (_, content) => {
  const [clean, other] = [await openRun(saved(sample)), await openRun(saved(content))];
  expect(other.trials).toEqual(clean.trials);
  expect(other.header.id).toBe(clean.header.id);
});

describe('a file that cannot be read', () => {
  it.each([
    ['is empty', saved('')],
    ['cut short after 4 complete items', saved(sample.slice(0, -30))],
    ['cut short after 5 complete items', saved(sample.slice(0, -1))],
    ['JSON breaks after 5 complete items', saved(sample + sample)],
    ['found no results', saved('[]')],
    ['found no results', saved('[{"name": "x"}]')],
    [
      'result 2 is not as τ-bench writes it at "reward"',
      saved(JSON.stringify([result(0, 0, 1), result(0, 1, null)])),
    ],
    ['at "traj.2.role"', saved(sample.replace('assistant', 'Assistant'))],
    ['task "0" has the same trial number twice', saved(JSON.stringify([result(0, 0, 1), result(0, 0, 0)]))],
  ])('is told that %s', async (words, file) => {
    const error = await openRun(file).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(`${file}: `);
    expect(error.message).toContain(words);
  });
});
