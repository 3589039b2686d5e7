import { execFileSync } from 'node:child_process';
import { cpSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { madeUpRuns } from '../../src/analysis/history/history.fixture.ts';
import { project, root, small } from '../project.fixture.ts';
import { stored } from '../viewer.fixture.ts';

it('names the commit at which a task began to fail', async () => {
  const tasks = [{ id: 'refund', input: 'Go.', expect: [{ answer: true, equals: 'done' }] }];
  const spec = { ...small, trials: 8, agent: { module: './agent.mjs', isolate: false }, tasks };
  const { dir, cli, json, write } = project({
    'seatrial.yaml': spec,
    'agent.mjs': "export default () => 'done';",
  });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: dir });
  git('init', '--quiet', '--initial-branch', 'main');
  git('add', '.');
  git('commit', '--quiet', '--message', 'Begin');
  await cli(['run']);
  write('agent.mjs', "export default () => 'no';");
  await cli(['run']);
  git('commit', '--quiet', '--all', '--message', 'Say no');
  await cli(['run']);
  await cli(['run', '--task', 'refund']);

  const { code, data } = await json(['history']);
  const [first, second] = git('rev-list', '--reverse', 'HEAD').toString().split('\n');
  expect([code, data.verdict, data.tasks[0].onset.after.run]).toEqual([0, 'worse', 1]);
  expect(data.runs.map(({ commit }) => commit)).toEqual([
    { sha: first, subject: 'Begin', branch: 'main', dirty: false },
    { sha: first, subject: 'Begin', branch: 'main', dirty: true },
    { sha: second, subject: 'Say no', branch: 'main', dirty: false },
  ]);
});

it("reads CI's artifacts by what they record, and says what it leaves out", async () => {
  const { dir, cli, json } = project({ 'kept/old.zip': '', 'kept/torn/run.json': '{' });
  const runs = madeUpRuns(
    5,
    () => ({}),
    () => ({}),
  );
  runs[0].header.name = 'another';
  runs[1].header.commit.branch = 'next';
  for (const [at, run] of runs.entries()) {
    const folder = stored(dir, `kept/build ${9 - at}/.seatrial/runs/x`, run);
    utimesSync(join(folder, 'run.json'), 1000 - at, 1000 - at);
  }
  stored(dir, 'kept/a cut copy', { ...runs[4], trials: runs[4].trials.slice(0, 3) });
  const ids = ({ data }) => data.runs.map(({ id }) => id);

  const all = await json(['history', 'kept']);
  expect(ids(all)).toEqual(['run-2', 'run-3', 'run-4', 'run-5']);
  expect(all.data.runs[3].trials.passed).toBe(40);
  expect(all.data.warnings.join()).toMatch(/old\.zip holds a run, unpack it.*kept\/torn is left out/);
  expect(all.data.notes.join()).toMatch(/runs of another.*branches main and next/);
  expect(ids(await json(['history', 'kept', '--branch', 'main', '--last', '2']))).toEqual(['run-4', 'run-5']);
  expect(await cli(['history', 'kept', '--name', 'anothr'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "another"?'),
  });

  cpSync(join(root, 'test/formats/1/run'), join(dir, 'formats/one'), { recursive: true });
  cpSync(join(root, 'test/formats/2/run'), join(dir, 'formats/two'), { recursive: true });
  const { data } = await json(['history', 'formats']);
  expect(data.runs).toMatchObject([{ location: 'formats/one', commit: null }, { location: 'formats/two' }]);
  expect(data.figures[0].points).toMatchObject([
    { trials: expect.any(Number) },
    { trials: expect.any(Number) },
  ]);
});
