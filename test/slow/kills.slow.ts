import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { countProcesses, uniqueSeconds } from '../processes.fixture.ts';
import { project, root, small, until } from '../project.fixture.ts';
import { noBubblewrap } from '../sandbox.fixture.ts';

const killsEach = 50;
const tasks = ['a', 'b'].map((id) => ({
  id,
  input: 'Please say hello to everyone.',
  expect: [{ answer: true, contains: 'hello' }],
}));

/** All of a report but its times and its own name. */
const figuresOf = ({ agents: [{ trials, cells }], gate }) => ({
  trials,
  gate,
  cells: cells.map(({ epsilon, lambda, passHat }) => ({ epsilon, lambda, passHat })),
});

it.for(['off', 'required'])(
  `${killsEach} kills at random moments, with the sandbox %s`,
  async (sandbox, { skip }) => {
    skip(sandbox === 'required' && noBubblewrap, 'needs bubblewrap');
    const seconds = uniqueSeconds();
    const { dir, start, read, json } = project({
      // Its trial's id decides whether it fails, and whether it leaves a daemon behind. A daemon holds its trial open
      // for the whole grace, so one trial in eight keeps a daemon alive for most of the run.
      'agent.sh': `case $1 in [08]*) setsid sleep ${seconds} & ;; esac\ncase $1 in [0-3]*) echo no;; *) echo hello;; esac`,
      'seatrial.json': {
        agent: { command: ['sh', 'agent.sh', '${trial.id}'] },
        tasks,
        trials: 60,
        epsilon: [0, 0.1],
        lambda: [0],
        concurrency: 2,
        sandbox,
      },
    });
    const env = { TMPDIR: join(dir, 'tmp') };
    mkdirSync(env.TMPDIR);
    const has = (name) => existsSync(join(dir, name));
    const saved = (out) =>
      has(`${out}/trials.jsonl`) ? read(`${out}/trials.jsonl`).split('\n').slice(0, -1) : [];
    const onward = (out) => ['run', has(`${out}/run.json`) ? '--resume' : '--out', out];
    const { data: undisturbed } = await json(['run', '--out', 'calm'], env);
    expect(undisturbed.agents[0].trials.failed).toBeGreaterThan(0);
    expect(figuresOf(undisturbed).cells[0].passHat).toBeDefined();

    const random = seededRandom('kills', sandbox);
    let startUpMs = 0;
    for (let kill = 0; kill < killsEach; kill++) {
      const before = saved('out');
      mkdirSync(join(dir, 'out'), { recursive: true });
      const began = performance.now();
      const { child, ended } = start(onward('out'), env);
      // Moments are tied to what the runner does, so that each phase is hit on a machine of any speed.
      const phase = kill < 8 ? 'header' : ['start-up', 'lock', 'trials', 'trials'][Math.floor(random() * 4)];
      const watcher = watch(join(dir, 'out'));
      let events = 1 + Math.floor(random() * (phase === 'header' ? 9 : 5));
      const moment = new Promise((resolve) => {
        if (phase === 'start-up') setTimeout(resolve, random() * startUpMs);
        watcher.on('change', () => {
          startUpMs ||= performance.now() - began;
          if (phase !== 'trials' ? --events === 0 : saved('out').length > before.length) resolve();
        });
      });
      await Promise.race([moment, ended]);
      if (phase === 'trials') await sleep(random() * 10);
      child.kill('SIGKILL');
      watcher.close();
      const { code, stderr } = await ended;
      expect(code ?? 0, stderr).toBe(0);
      expect(saved('out').slice(0, before.length)).toEqual(before);
    }
    await expect.poll(() => countProcesses(seconds), { timeout: 120_000 }).toBe(0);
    expect(saved('out').length).toBeGreaterThan(0);

    const { data: resumed } = await json(onward('out'), env);
    const outcomes = (out) =>
      saved(out)
        .map((line) => JSON.parse(line))
        .map(({ id, attempt, input, outcome }) => [id, attempt, input, outcome].join())
        .sort();
    expect(outcomes('out')).toEqual(outcomes('calm'));
    expect(figuresOf(resumed)).toEqual(figuresOf(undisturbed));
    expect(countProcesses(seconds)).toBe(0);
    await until(() => countProcesses(env.TMPDIR) === 0);
    expect(readdirSync(join(dir, 'out')).sort()).toEqual(readdirSync(join(dir, 'calm')).sort());
  },
);

it('of several processes that find a dead lock at the same instant, exactly one takes it', async () => {
  const { dir, write } = project({
    'take.mjs': `import { Lock } from ${JSON.stringify(join(root, 'build/record/lock.js'))};
      process.on('message', ({ dir, at }) => {
        while (Date.now() < at);
        try { new Lock(dir); process.send('took'); } catch (error) { process.send(error.message); }
      });
      process.send('ready');`,
  });
  const rivals = [1, 2, 3].map(() => spawn(process.execPath, [join(dir, 'take.mjs')], { stdio: ['ipc'] }));
  onTestFinished(() => {
    for (const rival of rivals) rival.kill();
  });
  const replies = async () =>
    (await Promise.all(rivals.map((rival) => once(rival, 'message')))).map(([said]) => said);
  await replies();
  for (let round = 0; round < 100; round++) {
    write(`${round}/lock`, '');
    const at = Date.now() + 5;
    for (const rival of rivals) rival.send({ dir: join(dir, `${round}`), at });
    const refusal = expect.stringContaining('is being written by process');
    expect((await replies()).sort()).toEqual([refusal, refusal, 'took']);
  }
});

it('a run in another process namespace, as in a container, is not taken for dead', async () => {
  const files = {
    'seatrial.json': {
      ...small,
      sandbox: 'off',
      agent: { command: ['sleep', '600'], timeout: '10m' },
      tasks,
    },
  };
  const inside = project(files, { enter: ['unshare', '-r', '--pid', '--mount-proc', '--kill-child'] });
  inside.start(['run', '--out', 'out']);
  await until(() => existsSync(join(inside.dir, 'out/run.json')));
  expect(await project({}).cli(['run', '--resume', join(inside.dir, 'out')])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/being written by process 1 on \S+\. Wait/),
  });
});
