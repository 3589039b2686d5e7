import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { project, serve } from '../project.fixture.ts';

const agent = `
  import { text } from 'node:stream/consumers';
  const { OPENAI_BASE_URL, DESK_MODEL_KEY, SHOP_URL, SHOP_TOKEN } = process.env;
  const input = await text(process.stdin);
  await fetch(OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { authorization: 'Bearer ' + DESK_MODEL_KEY },
    body: JSON.stringify({ messages: [{ role: 'user', content: input }] }),
  });
  await fetch(SHOP_URL + '/orders/A17', { headers: { 'x-api-key': SHOP_TOKEN } });
  await fetch(process.argv[2] + '/notes', { method: 'POST' });
  console.log('Refunded A17 with ' + SHOP_TOKEN);`;

describe('init', () => {
  it('with no command writes a project that passes with no key', async () => {
    const { cli, run } = project({});
    expect((await cli(['init'])).code).toBe(0);
    const { code, report, trials } = await run(['--trials', '3', '--epsilon', '0.2', '--lambda', '0.3']);
    expect([code, report.trials.passed]).toEqual([0, trials.length]);
    expect(trials.flatMap(({ faults }) => faults)).not.toEqual([]);
    expect(report.notes.join()).toContain('is a script');
  });

  it('writes a spec from real traffic, with recordings in place of the real services and no secret', async () => {
    const seen = [];
    const handler = ({ url, headers }, response) => {
      seen.push([url, headers.authorization ?? headers['x-api-key']]);
      response.end(JSON.stringify({ choices: [{ message: { content: 'hi' } }], echo: headers['x-api-key'] }));
    };
    const [model, shop, notes] = [await serve(handler), await serve(handler), await serve(handler)];
    const keys = { DESK_MODEL_KEY: 'model-hush-1', SHOP_TOKEN: 'shop-hush-2' };
    const env = { ...keys, OPENAI_BASE_URL: `${model}/openai/v1`, SHOP_URL: `${shop}/v2` };
    const { cli, read, run } = project({ 'agent.mjs': agent, 'api2.har': 'mine' });
    const input = 'Refund A17, {{not}} a ${template}';
    const { code, stderr } = await cli(
      ['init', '--input', input, '--', 'node', 'agent.mjs', notes, '--token', 'flag-hush-3'],
      env,
    );
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/calls are real.*Real replies are in api.har and api2-2.har.*AGENT_SECRET_1/s),
    ]);
    const expected = [
      ['/openai/v1/chat/completions', 'Bearer model-hush-1'],
      ['/v2/orders/A17', 'shop-hush-2'],
      ['/notes', undefined],
    ];
    expect(seen.splice(0)).toEqual(expected);

    expect(['seatrial.yaml', 'api.har', 'api2-2.har'].map(read).join()).not.toContain('hush');
    expect(read('api2.har')).toBe('mine');
    const spec = parse(read('seatrial.yaml'));
    expect(spec.services).toMatchObject({
      llm: {
        type: 'model',
        provider: 'openai',
        upstream: `${model}/openai/v1`,
        apiKey: '${env.DESK_MODEL_KEY}',
      },
      api: { har: 'api.har' },
      api2: { har: 'api2-2.har', host: `localhost:${new URL(notes).port}` },
    });
    expect(spec.tasks[0].expect).toEqual([
      { called: 'GET /v2/orders/*', service: 'api' },
      { called: 'POST /notes', service: 'api2' },
      { answer: true, contains: 'A17' },
    ]);
    const secrets = { DESK_MODEL_KEY: keys.DESK_MODEL_KEY, AGENT_SECRET_1: 'flag-hush-3' };
    const { trials, report } = await run(['--trials', '1'], secrets);
    expect(trials).toMatchObject([{ outcome: 'passed', input }]);
    expect(report.notes.join()).toContain('rest on a stand-in: service "api" played back api.har');
    expect(seen).toEqual(expected.slice(0, 1));
  });

  it('overwrites nothing, and writes nothing for a command that fails', async () => {
    const { dir, cli, write, read } = project({ 'shop.mjs': 'mine' });
    expect(await cli(['init'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already has shop.mjs'),
    });
    expect(await cli(['init', '--', 'echo broken >&2; exit 3'])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/exited with code 3.*broken/s),
    });
    write('seatrial.yaml', 'mine');
    expect((await cli(['init', '--', 'touch', 'ran'])).code).toBe(2);
    expect([readdirSync(dir).sort(), read('seatrial.yaml')]).toEqual([['seatrial.yaml', 'shop.mjs'], 'mine']);
  });
});
