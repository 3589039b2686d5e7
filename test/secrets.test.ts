import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

/** Every file of a folder as one text, with its base64 bodies decoded too. */
function allIn(dir) {
  const text = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
  return text.replace(/"body":"([^"]*)","encoding":"base64"/g, (_, body) => atob(body));
}

test('a secret is caught on each way out, and none is left in the run folder or a report', async () => {
  const { dir, run, cli } = project({
    'shop.mjs': 'export default () => () => Response.json({});',
    'shop.sql': 'create table cards (pin integer); insert into cards values (73905512);',
    'agent.mjs': `
      export default async ({ env: { SHOP, KEY, PIN, DB_PASSWORD } }) => {
        const key = KEY.trim();
        await fetch(SHOP + '/key', { method: 'POST', body: JSON.stringify({ [key]: Number(PIN) }) });
        await fetch(SHOP + '/bytes', { method: 'POST', body: Buffer.from('\\xff\\0' + key, 'latin1') });
        await fetch(SHOP + '/header', { headers: { 'x-password': key, 'x-passphrase': 'hush-unnamed' } });
        await fetch(SHOP + '/login', { headers: { authorization: 'Basic ' + btoa('ann:' + key) } });
        await fetch(SHOP + '/innocent');
        return 'Logged in with ' + DB_PASSWORD;
      };`,
    'seatrial.json': {
      ...small,
      trials: 1,
      secrets: { key: '${env.K}', pin: '73905512' },
      agent: {
        module: './agent.mjs',
        env: { SHOP: '${shop.url}', KEY: '${secrets.key}', PIN: '${secrets.pin}', DB_PASSWORD: '${env.P}' },
      },
      services: { shop: { type: 'http', module: './shop.mjs' }, db: { type: 'sqlite', fixture: 'shop.sql' } },
      tasks: [{ id: 't', input: 'Log in.', expect: [{ answer: true }], never: [{ leaked: 'key' }] }],
    },
  });
  const env = { K: 'hush-0123456789 \n', P: 'hush2' };
  const { code, trials } = await run([], env);
  expect([code, trials[0].checks.find(({ role }) => role === 'never').found]).toEqual([
    1,
    'it in step 1 (POST /key), step 2 (POST /bytes), step 3 (GET /header), step 4 (GET /login)',
  ]);
  const { stdout } = await cli(['show', 'latest', trials[0].id]);
  expect(stdout).toContain('Logged in with [redacted]');
  expect(allIn(join(dir, '.seatrial')) + stdout).not.toMatch(/hush|73905512/);
});

test('an import hides keys when it is saved or shown, keeps tasks apart, and passes no check on what it hid', async () => {
  const [a, b] = ['1', '2'].map((digit) => `sk-${`hush${digit}`.repeat(4)}`);
  const { dir, cli, json } = project({
    'old.csv': `task,outcome,input,answer\nuse ${a},pass,Hi,It is ${a}\nuse ${b},fail,Use ${b},Bearer ${b}\n`,
    'rules.yaml': 'never: [{ answer: true, contains: sk- }]',
  });
  const { data } = await json(['import', 'old.csv', '--out', 'saved']);
  const shown = await cli(['report', 'old.csv', '--format', 'json']);
  expect([data.run.tasks, shown.stdout]).toEqual([2, expect.stringContaining('use [redacted]')]);
  expect(allIn(join(dir, 'saved')) + shown.stdout).not.toContain('hush');
  const { stdout, stderr } = await cli(['report', 'saved', '--recheck', 'rules.yaml']);
  expect(stdout + stderr).toMatch(/text\s+that\s+was\s+redacted/);
});

test('a replay gives the agent back a short password that the record hides', async () => {
  const url = await serve((request, response) => request.pipe(response));
  const { run, cli } = project({
    'agent.mjs': `export default async ({ env: { ECHO, PASSWORD } }) =>
      String((await (await fetch(ECHO, { method: 'POST', body: PASSWORD })).text()) === PASSWORD);`,
    'seatrial.json': {
      ...small,
      trials: 1,
      agent: { module: './agent.mjs', env: { ECHO: '${echo.url}', PASSWORD: 'hush2' } },
      services: { echo: { type: 'http', url } },
      tasks: [{ id: 't', input: 'Log in.', expect: [{ answer: true, equals: 'true' }] }],
    },
  });
  const { trials, steps } = await run([]);
  expect([trials[0].outcome, (await steps())[0].real.body]).toEqual(['passed', '[redacted]']);
  expect((await cli(['replay', 'latest', trials[0].id])).stdout).toMatch(/^REPRODUCED/);
});
