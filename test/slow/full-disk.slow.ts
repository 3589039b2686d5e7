import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { project, small } from '../project.fixture.ts';

const noNamespaces = spawnSync('unshare', ['-rm', 'true']).status !== 0;
const tasks = [{ id: 'a', input: 'go', expect: [{ answer: true, contains: 'hello' }] }];

/**
 * A project with a disk of 2 MB at `disk/`, in a mount namespace of the test's own. The spec is in `app/`, since a
 * resume would take the filler for a file of the agent's.
 */
async function withSmallDisk(files) {
  const holder = spawn('unshare', ['-rm', 'sh', '-c', 'echo; exec sleep 900']);
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  const enter = ['nsenter', '-t', `${holder.pid}`, '-U', '-m', '--preserve-credentials'];
  const user = project({ ...files, 'disk/.keep': '' }, { enter });
  enter.push('env', '-C', user.dir);
  const sh = (script) => execFileSync(enter[0], [...enter.slice(1), 'sh', '-c', script]).toString();
  sh('mount -t tmpfs -o size=2m tmpfs disk');
  const leave = (kilobytes) =>
    sh(`head -c ${kilobytes}k /dev/zero > disk/room; cat /dev/zero > disk/filler 2>&-; rm disk/room`);
  return { ...user, sh, leave };
}

function expectStopped({ code, stderr }, advice) {
  expect(stderr).toContain(advice);
  expect(stderr).not.toMatch(/^\s+at |bug/m);
  expect(code).toBe(4);
}

describe.skipIf(noNamespaces)('a full disk (needs a mount namespace)', () => {
  it("under the run's folder stops it, and it opens, and resumes once there is room", async () => {
    const { cli, json, sh, leave } = await withSmallDisk({
      'app/seatrial.json': { ...small, trials: 60, agent: { command: ['echo', 'hello'] }, tasks },
    });
    leave(0);
    expectStopped(
      await cli(['run', 'app', '--out', 'disk/out']),
      'disk/out is full. Make room, and start the run again.',
    );
    sh('rm disk/filler');
    leave(24);
    const advice =
      'disk/out is full. Make room. What was saved is safe. To finish the run: seatrial run --resume disk/out';
    expectStopped(await cli(['run', 'app', '--out', 'disk/out', '-j', '2']), advice);
    const { trials } = (await json(['report', 'disk/out'])).data.agents[0];
    expect(trials).toMatchObject({ failed: 0, errored: 0 });
    expect(trials.passed).toSatisfy((passed) => passed > 0 && passed < 60);
    expectStopped(await cli(['run', '--resume', 'disk/out']), advice);

    sh('rm disk/filler');
    expect((await json(['run', '--resume', 'disk/out'])).data.agents[0].trials).toMatchObject({ passed: 60 });
    expect(sh('wc -l < disk/out/trials.jsonl').trim()).toBe('60');
  });

  it.each([
    ['says nothing', 'head -c 1m /dev/zero > "$1/work" 2>&- && echo hello'],
    ['tidies up', 'head -c 1m /dev/zero > "$1/work" && echo hello; rm "$1/work"'],
  ])('under the scratch folder is not blamed on an agent that %s', async (_, script) => {
    const { dir, cli, json, sh, leave } = await withSmallDisk({
      'app/agent.sh': script.replace('1m', '1000000'),
      'app/seatrial.json': {
        ...small,
        concurrency: 1,
        agent: { command: ['sh', 'agent.sh', '${trial.dir}'] },
        tasks,
      },
    });
    const env = { TMPDIR: `${dir}/disk` };
    const advice = `the temporary folder (${dir}/disk) is full. No trial was failed for that.`;
    leave(0);
    expectStopped(await cli(['run', 'app', '--out', 'out'], env), advice);
    sh('rm disk/filler');
    leave(500);
    expectStopped(await cli(['run', 'app', '--out', 'out'], env), advice);
    sh('rm disk/filler');
    const { data } = await json(['run', '--resume', 'out'], env);
    expect(data.agents[0].trials).toEqual({ planned: 2, passed: 2, failed: 0, errored: 0 });
  });
});
