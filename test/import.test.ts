import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { openRun } from '../src/engine/run/open.ts';
import { importRun } from '../src/ingest/importers/save.ts';
import { project, root } from './project.fixture.ts';

const harbor = join(root, 'src/ingest/importers/samples/harbor');

it('imports a table with flags as the latest run, and reports the same from the file', async () => {
  const { cli } = project({ 'a.csv': 'ticket,stars\na,5\na,3\nb,4\nb,4\n' });
  const flags = ['--task-column', 'ticket', '--score-column', 'stars', '--threshold', '4'];
  const imported = await cli(['import', 'a.csv', ...flags]);
  expect(imported).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('4 trials of 2 tasks from 1 file (table): 3 passed, 1 failed'),
  });
  const [stored, direct] = await Promise.all(
    [[], ['a.csv', ...flags]].map(async (args) =>
      JSON.parse((await cli(['report', ...args, '--format', 'json'])).stdout),
    ),
  );
  expect(stored.agents).toEqual(direct.agents);
  expect(stored.agents[0].cells[0].passHat[2].value).toBe(0.5);
  const shown = await cli(direct.worst.command.split(' ').slice(1));
  expect(shown.stdout).toContain('The score was 3, and a pass needs 4.');
});

it('stores the trials and steps that reading the folder gives', async () => {
  const out = join(project({}).dir, 'run');
  await importRun([harbor], { out });
  const [stored, direct] = [await openRun(out), await openRun(harbor)];
  expect(stored.trials).toEqual(direct.trials);
  expect(await stored.steps(stored.trials[0])).toEqual(await direct.steps(direct.trials[0]));
  await expect(importRun([harbor], { out })).rejects.toThrow('is there already');
});

it('leaves nothing behind when a later file is damaged, or it is interrupted', async () => {
  const { dir } = project({ 'a.csv': 'task,pass\na,1\n', 'b.csv': 'task,pass\na,1\na,perhaps\n' });
  const out = join(dir, 'runs/new');
  await expect(importRun([join(dir, 'a.csv'), join(dir, 'b.csv')], { out })).rejects.toThrow('b.csv:3');
  await expect(importRun([join(dir, 'a.csv')], { out, signal: AbortSignal.abort() })).rejects.toThrow(
    'aborted',
  );
  expect(readdirSync(dir)).toEqual(['a.csv', 'b.csv']);
});

const scored = 'task,score,answer\na,0.5,half\nb,0,never\nc,0,wrong\nc,1,right\n';

it('names the lowest score of a flaky task as the worst, and explains it without steps', async () => {
  const { cli, json } = project({ 'a.csv': scored });
  const { worst } = (await json(['report', 'a.csv'])).data;
  expect(worst.task).toBe('c');
  const { stdout } = await cli(['explain', 'a.csv', worst.trial]);
  expect(stdout).toMatch(/answer\s+failed +wrong\s+passed +right.*hold no\s+steps/s);
  expect(stdout).not.toMatch(/steps are like|None in calls/);
});

it('gives the next step for a gate with no rule, and for promote with no spec', async () => {
  const { cli, json, write } = project({ 'a.csv': `${scored}a,1,whole\nb,1,now\n` });
  const bare = await json(['gate', 'a.csv']);
  expect(bare).toMatchObject({ code: 0, stderr: expect.stringContaining('--spec rules.yaml') });
  write('rules.yaml', bare.stderr.slice(bare.stderr.indexOf('  gate:')));
  expect(await cli(['gate', 'a.csv', '--spec', 'rules.yaml'])).toMatchObject({
    stdout: expect.stringContaining('pass^1 ≥ 0.8'),
    stderr: '',
  });
  expect(await cli(['promote', 'a.csv', bare.data.worst.trial])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('seatrial init -- COMMAND'),
  });
});
