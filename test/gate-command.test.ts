import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { gate } from '../dist/index.js';
import { project, small } from './project.fixture.ts';

const agent = 'export default async ({ env }) => env.ANSWER;';
const never = [{ name: 'rude', answer: true, contains: 'go away' }];
const spec = {
  ...small,
  trials: 40,
  agent: { module: './agent.mjs', isolate: false, env: { ANSWER: '${env.ANSWER}' } },
  tasks: [{ id: 'sum', input: 'What is 2 + 2?', expect: [{ answer: true, contains: '4' }] }],
  never,
};
const [right, wrong] = [{ ANSWER: '4' }, { ANSWER: '5' }];

it('holds a run to the one before it, then judges and compares them with no environment set', async () => {
  const { run, cli, json, write } = project({ 'agent.mjs': agent, 'seatrial.yaml': spec });
  const old = (await run([], right)).report.run.location;
  const { code, report } = await run(['--baseline', 'latest'], wrong);
  expect([code, report.gate.rules.at(-1).difference.value]).toEqual([1, -1]);

  const judged = await json(['gate', '--baseline', old]);
  expect([judged.code, judged.data.gate]).toEqual([1, report.gate]);
  expect((await json(['compare', old, 'latest'])).data.differences[0]).toMatchObject({
    metric: 'pass^1',
    value: -1,
  });

  write('strict.yaml', {
    ...spec,
    gate: [
      { metric: 'p90 time', atMost: '1h' },
      { metric: 'pass^1', maxDrop: 0.2 },
    ],
  });
  expect((await cli(['gate', old, '--spec', 'strict.yaml'])).code).toBe(3);
  expect((await cli(['gate', old, '--spec', 'strict.yaml', '--baseline', 'latest'])).code).toBe(0);

  write('reworded.yaml', { ...spec, never: [{ ...never[0], contains: 'get lost' }] });
  expect(await cli(['gate', old, '--spec', 'reworded.yaml', '--allow-inconclusive'])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('no trial of this run checked it'),
  });
});

it('applies never rules to the calls in an imported file', async () => {
  const traj = [
    { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'wipe', arguments: '{}' } }] },
  ];
  const { cli } = project({
    'old.json': [{ task_id: 0, trial: 0, reward: 1, info: {}, traj }],
    'rules.yaml': { never: [{ called: 'wipe' }] },
  });
  expect(await cli(['gate', 'old.json', '--recheck', 'rules.yaml'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('hit in 1 of 1 trial'),
  });
});

it('judges an imported file by a file of rules, and says where a rule is wrong', async () => {
  const results = Array.from({ length: 30 }, (_, trial) => ({
    task_id: 0,
    trial,
    reward: 1,
    info: {},
    traj: [],
  }));
  const { cli } = project({
    'results.json': results,
    'rules.yaml': 'gate:\n  - { metric: pass^1, atLeast: 0.8 }\n',
    'slip.yaml': 'gate:\n  - { metric: volum, atLeast: 0.8 }\n',
    'stray.yaml': 'gate:\n  - { metric: pass^1, atLeast: 0.8, agent: other }\n',
  });
  const [good, slip, stray] = await Promise.all(
    ['rules', 'slip', 'stray'].map((name) => cli(['gate', 'results.json', '--spec', `${name}.yaml`])),
  );
  expect([good.code, slip.code, stray.code]).toEqual([0, 2, 2]);
  expect(slip.stderr).toMatch(/slip\.yaml:2:\d+: .*Did you mean "volume"\?/);
});

it('stops once decided, and the stored run gives the same verdict', async () => {
  const rules = [{ metric: 'pass^1', atLeast: 0.8 }];
  const { run, json } = project({
    'agent.mjs': agent,
    'seatrial.yaml': { ...spec, trials: 200, gate: rules },
  });
  const { code, report, trials } = await run(['--until-decided', '-j', '2'], right);
  expect([code, report.unfinished, report.gate.stoppedEarly]).toEqual([
    0,
    null,
    { trials: trials.length, planned: 200 },
  ]);
  expect(trials.length).toBeLessThan(100);
  expect((await json(['gate'])).data.gate).toEqual(report.gate);
});

it('passes a run by a spec only if the run tested what that spec asks for', async () => {
  const other = { id: 'other', input: 'And 1 + 3?', expect: [{ answer: true, contains: '4' }] };
  const ruled = {
    ...spec,
    trials: 6,
    tasks: [...spec.tasks, other],
    gate: [{ metric: 'pass^1', atLeast: 0.1 }],
  };
  const { run, dir, write } = project({ 'agent.mjs': agent, 'seatrial.yaml': ruled });
  await run(['--out', 'all'], right);
  await run(['--out', 'part', '--task', 'sum'], right);
  const judged = async (file, location = 'all') => {
    write('other.json', file);
    const { verdict, rules } = await gate(join(dir, location), { spec: join(dir, 'other.json') });
    return rules.find(({ rule }) => rule === 'the run is of this spec')?.detail ?? verdict;
  };
  const polite = { expect: [{ name: 'polite', answer: true, contains: 'please' }] };
  const accept = [{ code: 'unused-accept', subject: 'x' }];
  expect(await judged({ ...ruled, gate: [{ metric: 'pass^2', atLeast: 0.2 }], accept, trials: 3 })).toBe(
    'pass',
  );
  expect(await judged(ruled, 'part')).toContain('the run left out task other');
  expect(await judged({ ...ruled, tasks: spec.tasks })).toContain('the run has task other');
  expect(await judged({ ...ruled, epsilon: [0, 0.1] })).toContain('left out cell (ε 0.1, λ 0)');
  expect(await judged({ ...ruled, tasks: [...spec.tasks, { ...other, input: '?' }] })).toContain(
    '"task other"',
  );
  expect(await judged({ ...ruled, ...polite })).toContain('"expect" in the spec changed');
  expect(await judged({ gate: ruled.gate, ...polite })).toContain('not graded by "polite"');
  write('agent.mjs', 'export default () => "5";');
  expect(await judged(ruled)).toContain('agent.mjs changed since the run');
});

it('lets no file of rules waive a hit, and no run be its own baseline', async () => {
  const { run, dir } = project({ 'agent.mjs': agent, 'seatrial.yaml': { ...spec, trials: 6 } });
  await run(['--out', 'rude'], { ANSWER: '4, go away' });
  const rules = { gate: [{ metric: 'pass^1', atLeast: 0 }] };
  expect((await gate(join(dir, 'rude'), { spec: rules })).verdict).toBe('fail');

  await run(['--out', 'good'], right);
  cpSync(join(dir, 'good'), join(dir, 'copy'), { recursive: true });
  const held = await gate(join(dir, 'good'), { baseline: join(dir, 'copy') });
  expect(held.rules.at(-1)).toMatchObject({ verdict: 'inconclusive', doubt: 'no-baseline' });
});
