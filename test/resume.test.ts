import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resume, run as runHere } from '../dist/index.js';
import { project, small, until } from './project.fixture.ts';

const tasks = ['a', 'b', 'c'].map((id) => ({
  id,
  input: 'Please say hello to everyone.',
  expect: [{ answer: true }],
}));
const linesOf = (text) => text.split('\n').slice(0, -1);

test('a run is never overwritten, written twice at once, or resumed with other code', async () => {
  const { dir, start, cli, write } = project({
    'agent.sh': 'sleep 600',
    'seatrial.json': { ...small, agent: { command: ['sh', 'agent.sh'] }, tasks },
  });
  const { child, ended } = start(['run', '--out', 'out']);
  await until(() => existsSync(join(dir, 'out/run.json')));
  expect(await cli(['run', '--out', 'out'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already holds a run'),
  });
  expect(await cli(['run', '--resume', 'out'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`being written by process ${child.pid}`),
  });
  child.kill('SIGTERM');
  expect((await ended).code).toBe(130);

  write('agent.sh', 'echo hello');
  expect(await cli(['run', '--resume', 'out'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('agent.sh changed since out began'),
  });
});

test('errored trials run again only on request, as a second attempt, and failed ones never do', async () => {
  const { run, json, write, read } = project({
    'check.mjs': `import { existsSync } from 'node:fs';
      export default ({ task }) => { if (task === 'a' && !existsSync('mended')) throw new Error('down'); return task !== 'b' || existsSync('mended'); };`,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: { command: ['cat'] },
      tasks,
      expect: [{ module: './check.mjs' }],
    },
  });
  await run(['--out', 'out']);
  write('mended', '');
  const outcomes = async () =>
    (await json(['trials', 'out'])).data.map(({ outcome, attempt }) => `${outcome} ${attempt}`);
  await run(['--resume', 'out']);
  expect(await outcomes()).toEqual(['errored 1', 'failed 1', 'passed 1']);
  await run(['--resume', 'out', '--rerun-errored']);
  expect(await outcomes()).toEqual(['passed 2', 'failed 1', 'passed 1']);
  expect(linesOf(read('out/trials.jsonl'))).toHaveLength(4);
});

test('"latest" is the last run begun, even one that went to another folder', async () => {
  const { run, json } = project({ 'seatrial.json': { ...small, agent: { command: ['cat'] }, tasks } });
  const first = await run();
  await run(['--out', 'elsewhere']);
  expect((await json(['report'])).data.run.location).toBe('elsewhere');
  expect((await json(['report', first.report.run.id])).data).toEqual(first.report);
});

test('a resume keeps to the budget, and notices every change but those of the run itself', async () => {
  const spec = {
    ...small,
    concurrency: 1,
    sandbox: 'off',
    agent: { command: ['sh', '-c', 'echo call >> "$0/calls.txt"; echo hello', '${spec.dir}'] },
    tasks: [
      { ...tasks[0], workspace: { dir: 'site' } },
      { ...tasks[1], workspace: { git: 'repo' } },
    ],
    budget: { time: '1ms' },
  };
  const files = { 'prompts/system.md': 'Be kind.', 'site/a.txt': 'one', 'calls.txt': 'old\n' };
  const { dir, cli, write } = project({ ...files, 'repo/b.txt': 'b', 'seatrial.json': spec });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
      cwd: join(dir, 'repo'),
    });
  git('init', '-q');
  git('commit', '-q', '--allow-empty', '-m', 'One');
  const out = join(dir, 'out');
  expect((await runHere(dir, { out })).trials).toHaveLength(1);

  for (const name of ['prompts/system.md', 'site/a.txt', 'site/new.txt', 'settings.json']) {
    write(name, files[name]?.toUpperCase() ?? 'new');
    await expect(resume(out)).rejects.toThrow(`${name} changed since`);
    rmSync(join(dir, name));
    if (name in files) {
      await expect(resume(out)).rejects.toThrow(`${name} changed since`);
      write(name, files[name]);
    }
  }
  git('commit', '-q', '--allow-empty', '-m', 'Two');
  await expect(resume(out)).rejects.toThrow('HEAD of the workspace repo');
  git('reset', '-q', 'HEAD~');

  write('report.txt', (await cli(['report', 'out'])).stdout);
  for (const name of ['__pycache__/a.pyc', 'debug.log', '.env']) write(name, 'new');
  expect(await resume(out)).toMatchObject({ trials: { length: 1 }, stop: { cause: 'budget' } });
  write('seatrial.json', { ...spec, budget: { time: '1h' } });
  expect((await resume(out)).trials).toHaveLength(4);
});
