import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { project, root, serve } from './project.fixture.ts';

test('the demo catches the naive agent, whose replies all look fine, and exits 0', async () => {
  const { cli, json } = project({});
  const { code, stdout, stderr } = await cli(['demo', '-j', '4']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^FAIL/);
  expect(stdout).toContain('is a script');
  expect(stderr).toContain('540/540 trials');
  expect(stdout + stderr).not.toContain('\u001b');

  const [naive, careful] = (await json(['report'])).data.agents;
  expect(naive.violations['double-refund']).toBeGreaterThan(0);
  expect(careful.trials).toMatchObject({ passed: 270 });

  const failed = (await json(['trials', '--failed'])).data;
  expect(failed).toHaveLength(naive.trials.failed);
  for (const { checks, faults, severity } of failed) {
    expect(checks.find(({ name }) => name === 'reply mentions the refund').outcome).toBe('passed');
    expect(faults.map(({ kind }) => kind)).toContain(
      severity === 'catastrophic' ? 'lost-response' : 'rate-limit',
    );
  }

  const [, ...command] = /seatrial (show) (\S+) (\S+)/.exec(stdout);
  const shown = await cli(command);
  expect(shown.stdout).toContain('lost-response');
  expect(shown.stdout).toContain('double-refund');
  expect((await cli(['report'], { FORCE_COLOR: '1' })).stdout).toContain('\u001b[');
  expect((await cli(['report'], { FORCE_COLOR: '1', NO_COLOR: '1' })).stdout).not.toContain('\u001b');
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
  expect(data.trials).toMatchObject({ failed: 18 });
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
