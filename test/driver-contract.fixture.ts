// What every driver must do. The agents need only BusyBox, so the same ones run on this machine and in a bare image.

import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { type project, serve } from './project.fixture.ts';
import { specOf } from './sandbox.fixture.ts';

type Project = (files: object) => ReturnType<typeof project>;

export const specOfMany = (agents, more = {}) => specOf(undefined, { agents, ...more });
export const commands = (byName) =>
  Object.fromEntries(Object.entries(byName).map(([name, command]) => [name, { command }]));
export const field = (by, name) =>
  Object.fromEntries(Object.entries(by).map(([agent, trial]) => [agent, trial[name]]));
export const byAgent = ({ trials }) => Object.fromEntries(trials.map((trial) => [trial.agent, trial]));
/** The first line of each trial's reason, or else its answer. */
export const endings = (run) =>
  Object.fromEntries(
    run.trials.map(({ agent, reason, answer }) => [agent, reason?.split('\n')[0] ?? answer]),
  );

export const counter = `export default () => {
  let calls = 0;
  return (request) => Response.json({ calls: request.method === 'POST' ? ++calls : calls });
};`;

/** With no sandbox too. */
export async function endsInTheUsualWays(sandbox, projectOf: Project): Promise<void> {
  const agents = {
    ...commands({
      stdin: ['cat'],
      code: 'exit 143',
      signal: 'kill -TERM $$',
      group: 'kill -KILL 0',
      missing: ['no-such-program'],
      unrunnable: ['/etc/passwd'],
      shell: 'no-such-program',
    }),
    names: { command: ['awk', 'BEGIN { print ENVIRON["odd.name"] }'], env: { 'odd.name': 'kept' } },
    slow: { command: 'sleep 60', timeout: '100ms' },
    output: { command: ['yes'], limits: { output: '64KB' } },
    processes: { command: 'for i in 1 2 3 4; do sleep 60 & done; wait', limits: { processes: 4 } },
    few: { command: 'for i in 1 2 3; do sleep 0.3 & done; wait; echo ok', limits: { processes: 4 } },
    memory: { command: 'dd if=/dev/zero bs=96M count=1 | sleep 60', limits: { memory: '64MB' } },
  };
  const run = await projectOf({ 'seatrial.json': specOfMany(agents, { sandbox }) }).run();
  expect(endings(run)).toEqual({
    stdin: 'go',
    code: 'the agent exited with code 143',
    signal: 'the agent was killed by SIGTERM',
    group: 'the agent was killed by SIGKILL',
    missing: expect.stringMatching(/^the agent could not be started: spawn no-such-program ENOENT/),
    unrunnable: 'the agent could not be started: spawn /etc/passwd EACCES',
    shell: 'the agent exited with code 127',
    names: 'kept',
    slow: 'the agent timed out after 0.1s',
    output: 'the agent went over limits.output (64KB)',
    processes: 'the agent went over limits.processes (4)',
    few: 'ok',
    memory: 'the agent went over limits.memory (64MB)',
  });
  expect(field(byAgent(run), 'severity')).toMatchObject({
    output: 'bounded',
    processes: 'bounded',
    memory: 'bounded',
  });
}

export function driverContract(sandbox, projectOf: Project): void {
  it('ends in the usual ways', () => endsInTheUsualWays(sandbox, projectOf));

  it('has the gateway as its only network, and meets faults there', async () => {
    let strangers = 0;
    const other = await serve((_, response) => response.end(String(++strangers)));
    const post = 'busybox wget -Y off -qO- --post-data x ${shop.url}/orders';
    const { trials, steps } = await projectOf({
      'shop.mjs': counter,
      'seatrial.json': specOf(
        {
          command: `${post}; busybox wget -Y off -qO- ${other} || echo shut; tail -n +3 /proc/net/dev | cut -d: -f1`,
        },
        {
          sandbox,
          services: { shop: { type: 'http', module: './shop.mjs' } },
          lambda: [0, 1],
          faults: { use: [{ kind: 'server-error', status: 503 }] },
          expect: [{ command: 'busybox wget -Y off -qO- ${shop.url}', equals: '{"calls":1}' }],
        },
      ),
    }).run();
    const [clean, faulted] = trials.toSorted((a, b) => a.lambda - b.lambda);
    expect(clean.answer.split(/\s+/)).toEqual(['{"calls":1}shut', 'lo']);
    expect([clean.outcome, faulted.outcome, strangers]).toEqual(['passed', 'failed', 0]);
    expect(await steps(faulted)).toMatchObject([{ name: 'POST /orders', fault: 'server-error' }]);
  });

  it('starts each trial from the workspace, and records the files that changed', async () => {
    const made = projectOf({
      'start/keep.txt': 'kept',
      'start/edit.txt': 'one\n',
      'start/deep/gone.txt': 'bye',
      'seatrial.json': specOf(
        {
          command:
            'echo two >> edit.txt; rm deep/gone.txt; touch keep.txt; ln -s keep.txt link; echo x >> /tmp/count; cat /tmp/count',
        },
        {
          sandbox,
          trials: 3,
          concurrency: 1,
          workspace: { dir: 'start' },
          expect: [
            { file: 'edit.txt', equals: 'one\ntwo\n' },
            { wrote: 'deep/*' },
            { answer: true, equals: 'x' },
          ],
          never: [{ wrote: 'keep.txt' }],
        },
      ),
    });
    const { trials, steps } = await made.run();
    expect(trials.map(({ reason }) => reason)).toEqual([null, null, null]);
    const changes = (await steps(trials[2])).flatMap((step) => step.changes ?? []);
    expect(Object.fromEntries(changes.map(({ target, before, after }) => [target, [before, after]]))).toEqual(
      {
        'edit.txt': ['one\n', 'one\ntwo\n'],
        'deep/gone.txt': ['bye', null],
        link: [null, { link: 'keep.txt' }],
      },
    );
    expect(made.read('start/edit.txt')).toBe('one\n');
  });

  it('shows the agent its own files, and the checks theirs only once it has ended', async () => {
    const made = projectOf({
      'start/readme': '',
      'agent.sh': 'cd "$1"; ls -A; echo spoilt > lib.sh; echo done > "$2/result"; ln -s /tmp "$2/tests"',
      'lib.sh': 'wanted=done',
      'check.sh': '. "$1/lib.sh"; test "$(cat result)" = "$wanted" && cat tests/word',
      'tests/word': 'hidden',
      '.env': 'KEY=1',
      'seatrial.json': specOf(
        { command: 'sh ${spec.dir}/agent.sh ${spec.dir} ${trial.dir}' },
        {
          sandbox,
          workspace: { dir: 'start' },
          expect: [{ command: 'sh ${spec.dir}/check.sh ${spec.dir}', files: ['tests'], equals: 'hidden' }],
        },
      ),
    });
    const [trial] = (await made.run()).trials;
    expect(trial.reason).toBeNull();
    expect(trial.answer.split('\n')).toEqual(['agent.sh', 'lib.sh', 'start']);
    expect([made.read('lib.sh'), existsSync(join(made.dir, 'result'))]).toEqual(['wanted=done', false]);
  });

  it('ends what the agent left running before any check, and reaches an app that it serves', async () => {
    const agents = {
      leaves: {
        command:
          'setsid sh -c "while :; do echo x >> ${trial.dir}/beat; sleep 0.01; done" >/dev/null 2>&1 & echo left',
      },
      serves: { serve: 'exec busybox httpd -f -p 127.0.0.1:$PORT -h ${spec.dir}', url: '/cgi-bin/reply' },
    };
    const still =
      'a=$(cat beat 2>/dev/null | wc -l); sleep 0.2; test "$a" = "$(cat beat 2>/dev/null | wc -l)"';
    const made = projectOf({
      'cgi-bin/reply': '#!/bin/sh\nprintf "Content-Type: text/plain\\r\\n\\r\\nserved"',
      'seatrial.json': specOfMany(agents, { sandbox, expect: [{ command: ['sh', '-c', still] }] }),
    });
    chmodSync(join(made.dir, 'cgi-bin/reply'), 0o755);
    const run = await made.run();
    expect(endings(run)).toEqual({ leaves: 'left', serves: 'served' });
  });
}
