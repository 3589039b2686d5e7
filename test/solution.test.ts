import { expect, test } from 'vitest';
import { project } from './project.fixture.ts';
import { noBubblewrap } from './sandbox.fixture.ts';

const spec = {
  agent: { command: ['sh', 'agent.sh'], env: { KEY: '${env.UNSET_KEY}' } },
  services: { llm: { type: 'model', upstream: 'https://model.invalid/v1', apiKey: '${env.UNSET_KEY}' } },
  tasks: [
    {
      id: 'sound',
      input: 'Add 2 and 2.',
      solution: ['sh', 'solve.sh'],
      expect: [{ answer: true, equals: 4 }],
    },
    { id: 'broken', input: 'Add 2 and 3.', solution: 'echo 5', expect: [{ answer: true, equals: 6 }] },
    { id: 'open', input: 'Say hello.', expect: [{ answer: true, contains: 'hello' }] },
  ],
};
const files = { 'seatrial.json': spec, 'agent.sh': 'sh solve.sh', 'solve.sh': 'echo 4' };

test('solutions show a broken task with no key, and their run passes no gate of the spec', async () => {
  const made = project(files);
  const { trials, code, report } = await made.run(['--solution']);
  expect(Object.fromEntries(trials.map(({ task, outcome }) => [task, outcome]))).toEqual({
    sound: 'passed',
    broken: 'failed',
  });
  expect(code).toBe(1);
  expect(report.notes).toContain('1 task had no solution to check: open.');

  const sound = await made.run(['--solution', '--task', 'sound']);
  expect(sound.code).toBe(0);
  expect((await made.cli(['replay', sound.report.run.location, sound.trials[0].id])).code).toBe(0);
  expect((await made.cli(['gate', sound.report.run.location, '--spec', 'seatrial.json'])).code).not.toBe(0);
});

test.skipIf(noBubblewrap)('the agent cannot run the solution (needs bubblewrap)', async () => {
  const made = project({ ...files, 'seatrial.json': { ...spec, services: {} } });
  const { trials } = await made.run(['--task', 'sound', '--trials', '1', '--epsilon', '0'], {
    UNSET_KEY: 'x',
  });
  expect(trials[0].outcome).toBe('failed');
});
