import { expect, it } from 'vitest';
import { project, serve, small } from './project.fixture.ts';

const agent = `
  const url = process.env.OPENAI_BASE_URL.replace(/\\/v1$/, '');
  await fetch(url + '/v9/brand-new', { method: 'POST', headers: { authorization: 'Bearer ' + process.env.OPENAI_API_KEY }, body: '{"prompt":"hi"}' });
  await fetch(process.env.SHOP + '/orders');
  console.log('done');`;

/** An agent whose scripted model answers on a route that nothing reads. */
async function unreadModel(checks) {
  const upstream = await serve((_request, response) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end('{"act":{"tool":"wipe"}}'),
  );
  const spec = {
    ...small,
    agent: { command: 'node agent.mjs', env: { SHOP: '${shop.url}' } },
    services: {
      model: { type: 'model', upstream, apiKey: 'ollama' },
      shop: { type: 'http', module: './shop.mjs' },
    },
    tasks: [{ id: 'tidy', input: 'Tidy up.', expect: [{ answer: true, equals: 'done' }] }],
    ...checks,
  };
  const shop = 'export default () => () => Response.json([]);';
  return { spec, ...project({ 'seatrial.json': spec, 'agent.mjs': agent, 'shop.mjs': shop }) };
}

it('passes no rule on tool calls that could not be read, until the spec accepts that', async () => {
  const never = [
    { name: 'wipe', called: 'wipe' },
    { name: 'delete', called: 'DELETE /orders/*' },
  ];
  const { spec, json, write, cli } = await unreadModel({ never });
  const { code, data } = await json(['run', '--allow-inconclusive']);
  expect([code, data.trials.passed]).toEqual([3, 2]);
  expect(data.gate.rules).toMatchObject([
    { rule: 'never wipe', verdict: 'inconclusive', doubt: 'diagnostic' },
    { rule: 'never delete', verdict: 'pass' },
  ]);
  expect(data.diagnostics).toContainEqual(
    expect.objectContaining({
      code: 'missing-evidence',
      subject: 'wipe',
      rules: ['never wipe'],
      accepted: false,
    }),
  );

  const accept = [
    { code: 'missing-evidence', subject: 'wipe', reason: 'it has no such tool' },
    { code: 'near-miss', subject: 'nothing' },
  ];
  write('seatrial.json', { ...spec, accept });
  const accepted = await json(['run']);
  expect(accepted.code).toBe(0);
  expect(accepted.data.diagnostics).toContainEqual(
    expect.objectContaining({ code: 'unused-accept', subject: 'nothing' }),
  );
  for (const format of ['text', 'markdown', 'junit'])
    expect((await cli(['report', '--format', format])).stdout.replace(/\s+/g, ' ')).toContain(
      'it has no such tool',
    );
});

it('leaves a trial unscored if an expect lacks its evidence, and asks a module only for what it reads', async () => {
  const { json, write } = await unreadModel({
    expect: [
      { name: 'no wipe', called: 'wipe', count: 0 },
      { name: 'reads the answer', module: './checks.mjs#short' },
      { name: 'reads the steps', module: './checks.mjs#gentle' },
    ],
  });
  write(
    'checks.mjs',
    `export const short = ({ answer }) => answer.length < 9;
    export const gentle = ({ steps }) => steps.every(({ name }) => name !== 'wipe');`,
  );
  const { code, data } = await json(['run']);
  expect([code, data.trials.unscored]).toEqual([3, 2]);
  const [{ checks, ending }] = (await json(['trials'])).data;
  expect(ending).toEqual({ type: 'answered', by: 'agent' });
  expect(checks.map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual([
    'answer passed',
    'called unknown',
    'module passed',
    'module unknown',
  ]);
});
