import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project, small } from './project.fixture.ts';

const spec = (answer) => ({
  ...small,
  agent: { command: ['echo', answer] },
  tasks: [{ input: 'Go', expect: [{ answer: true, equals: 'yes' }] }],
});
const through = (script, answer = 'yes') =>
  project({ 'seatrial.json': spec(answer) }, { enter: ['bash', '-c', script, 'bash'] });
const lost = { code: 4, stderr: expect.stringContaining('could not write all of its output') };

test.skipIf(!existsSync('/dev/full'))('output that a full disk refuses is an error', async () => {
  const { cli } = through('"$@" > /dev/full');
  expect(await cli(['run'])).toMatchObject(lost);
  expect(await cli(['report', '--format', 'otlp'])).toMatchObject(lost);
});

test('a file that takes only the start of the output is an error', async () => {
  const { cli, read } = through(`trap '' XFSZ; ulimit -f 1; "$@" > help.txt`);
  expect(await cli(['run', '--help'])).toMatchObject(lost);
  expect(read('help.txt')).toHaveLength(1024);
});

test.each([
  ['yes', 0],
  ['no', 1],
])('a reader that leaves early does not change the verdict on "%s"', async (answer, code) => {
  const { cli } = through('"$@" | true; exit "${PIPESTATUS[0]}"', answer);
  expect((await cli(['run'])).code).toBe(code);
});
