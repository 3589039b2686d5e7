import { readdirSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { reservePort } from '../../src/env/services/ports.ts';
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

const app = `
  import { createServer } from 'node:http';
  import { json } from 'node:stream/consumers';
  async function ask(messages) {
    const body = JSON.stringify({ messages, tools: [{ type: 'function', function: { name: 'look_up' } }] });
    const reply = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body });
    const { message } = (await reply.json()).choices[0];
    return message.content ?? ask([...messages, message, { role: 'tool', tool_call_id: 'c1', content: 'sent' }]);
  }
  createServer(async (request, response) => {
    if (request.url !== '/chat') return response.writeHead(404).end();
    const { question } = await json(request);
    response.end(JSON.stringify({ id: 1, reply: await ask([{ role: 'user', content: question }]) }));
  }).listen(THE_PORT, '127.0.0.1');`;

describe('init', () => {
  it('with no command writes a project that passes with no key', async () => {
    const { cli, run } = project({});
    expect((await cli(['init'])).code).toBe(0);
    const { code, report, trials } = await run([
      '--trials',
      '3',
      '--epsilon',
      '0.2',
      '--lambda',
      '0.3',
      '--no-probe',
    ]);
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

  it.each([
    [
      'in its own fields',
      'process.env.PORT',
      { url: '/chat', body: { question: '${input}' }, output: { answer: '/reply' } },
    ],
    ['on a port that its command names', 'process.argv[2]', { serve: ['node', 'app.mjs', '$PORT'] }],
  ])('finds how a web app takes a message %s, and the tools that it runs', async (_, port, expected) => {
    const asked = [];
    const model = await serve(async (request, response) => {
      const { messages } = await json(request);
      asked.push(messages[0].content);
      const call = { id: 'c1', type: 'function', function: { name: 'look_up', arguments: '{}' } };
      const message = messages.length > 1 ? { content: 'A17 is on its way.' } : { tool_calls: [call] };
      response.end(JSON.stringify({ choices: [{ message: { role: 'assistant', ...message } }] }));
    });
    const { cli, read, run } = project({ 'app.mjs': app.replace('THE_PORT', port) });
    const own = String((await reservePort()).port);
    const env = { OPENAI_BASE_URL: `${model}/v1` };
    expect(await cli(['init', '--input', 'Where is A17?', '--', 'node', 'app.mjs', own], env)).toMatchObject({
      code: 0,
    });
    expect(parse(read('seatrial.yaml'))).toMatchObject({
      agent: expected,
      tasks: [{ expect: [{ called: 'look_up' }, { answer: true, contains: 'A17' }] }],
    });
    // It was asked once.
    expect(asked.splice(0)).toHaveLength(2);
    expect((await run(['--trials', '1'])).trials).toMatchObject([
      { outcome: 'passed', answer: 'A17 is on its way.' },
    ]);
    expect(asked).toEqual(['Where is A17?', 'Where is A17?']);
  });

  it.each([
    // The rest of the server can then be a service of its own, which is played back.
    ['process.env.OPENAI_BASE_URL', 0, '1 of 1 trial passed'],
    ['process.argv[2]', 4, '/refunds was not sent'],
  ])('repeats no write on a server that also has the model, at %s', async (base, exit, said) => {
    const seen = [];
    const origin = await serve(({ url }, response) => {
      seen.push(url);
      response.end('{"choices":[{"message":{"content":"hi"}}]}');
    });
    const { cli } = project({
      'agent.mjs': `
          await fetch(${base} + '/chat/completions', { method: 'POST', body: '{"messages":[]}' });
          await fetch(process.argv[2] + '/refunds', { method: 'POST' });
          console.log('Done');`,
    });
    const written = await cli(['init', '--', 'node', 'agent.mjs', `${origin}/v1`], {
      OPENAI_BASE_URL: `${origin}/v1`,
    });
    expect(written).toMatchObject({ code: 0 });
    seen.length = 0;
    const { code, stdout } = await cli(['run', '--trials', '1']);
    expect([code, seen]).toEqual([exit, ['/v1/chat/completions']]);
    expect(stdout.replace(/\s+/g, ' ')).toContain(said);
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
