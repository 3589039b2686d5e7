import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openRun } from '../dist/index.js';
import { project, root, serve } from './project.fixture.ts';

test('the demo runs with no key, and says that its model is a script', async () => {
  const { code, data } = await project({}).json(['demo', '--trials', '1', '-j', '2', '--no-probe']);
  expect(code).toBe(0);
  expect(data.notes.join()).toContain('is a script');
  expect(data.agents[1]).toMatchObject({ name: 'careful', trials: { passed: 21 } });
});

test('one flag puts the same agents on an endpoint, here a stand-in that the test serves', async () => {
  const seen = new Set();
  const url = await serve(async (request, response) => {
    seen.add([request.url, request.headers.authorization, (await readJson(request)).model].join(' '));
    response.end(JSON.stringify({ choices: [{ message: { role: 'assistant', content: 'No refund.' } }] }));
  });
  const { code, data } = await project({}).json(
    ['demo', '--upstream', `${url}/v1`, '--trials', '1', '-j', '1'],
    { OPENAI_API_KEY: 'made-up-key' },
  );
  expect([...seen]).toEqual(['/v1/chat/completions Bearer made-up-key gpt-4o-mini']);
  expect(data.trials).toMatchObject({ failed: 24 });
  expect(data.notes.join()).not.toContain('script');
  expect(code).toBe(0);
});

const airline = join(root, '../shared/data/tau-bench/gpt-4o-airline.json');

test.skipIf(!existsSync(airline))(
  'report prints the published τ-bench figures (skipped without ../shared/data)',
  async () => {
    const { stdout } = await project({}).cli(['report', airline]);
    expect([...stdout.matchAll(/k = \d +(\S+)/g)].map(([, value]) => value)).toEqual([
      '0.420',
      '0.273',
      '0.220',
      '0.200',
    ]);
  },
);

test('a task promoted for the demo goes beside a copy of its spec, and not into the package', async () => {
  const shipped = fileURLToPath(new URL('../examples/refund-desk', import.meta.url));
  const before = readdirSync(shipped);
  const key = `sk-${'made-up-0'.repeat(3)}`;
  const { dir, cli, json, read } = project({
    'old.csv': `task,outcome,input\nt,fail,Refund A17 with ${key}\n`,
  });
  const { id } = (await openRun(join(dir, 'old.csv'))).trials[0];
  const vars = ['--var', 'order=A17', '--var', 'amount=40'];
  const { data } = await json([
    'promote',
    'old.csv',
    id,
    '--spec',
    shipped,
    '--expect',
    '{ answer: true }',
    ...vars,
  ]);
  expect(data).toMatchObject({ copy: join('refund-desk', 'seatrial.yaml'), written: true });
  expect(read(data.file)).toContain('Refund A17 with [redacted]');
  expect(readdirSync(shipped)).toEqual(before);
  expect((await cli(['run', data.copy, '--dry-run', '--task', data.task])).code).toBe(0);
});
