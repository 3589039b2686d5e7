import { expect, test } from 'vitest';
import { project, small } from './project.fixture.ts';

test('every line of a command check counts, unless the script handles exit codes itself', async () => {
  const scripts = ['false\ntrue\n', 'true\ntrue\n', 'false\ntest $? = 1\n', 'set +e\nfalse\ntrue\n'];
  const { trials } = await project({
    'seatrial.json': {
      ...small,
      agent: { command: 'cat' },
      tasks: [{ input: 'Hi', expect: scripts.map((command) => ({ command })) }],
      trials: 1,
    },
  }).run();
  expect(trials[0].checks.map(({ outcome }) => outcome)).toEqual(['failed', 'passed', 'passed', 'passed']);
});
