import { project } from './project.fixture.ts';

const till = `export default () => {
  const keys = new Set();
  return (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/count') return Response.json(keys.size);
    if (pathname !== '/charges') return Response.json(pathname === '/price' ? { price: 5 } : {});
    keys.add(request.headers.get('idempotency-key') ?? Math.random());
    return Response.json({ ok: true });
  };
};`;

/** An agent whose `body` has `get(path)`, and `charge(key)`, which is true if the charge was answered. */
export const agentThat = (body) => `export default async ({ env, input }) => {
  const ok = (path, init) => fetch(env.TILL + path, init).then(async (reply) => (await reply.text(), reply.ok)).catch(() => false);
  const get = async (path) => { for (let i = 0; i < 3 && !(await ok(path)); i++); };
  const charge = (key) => ok('/charges', { method: 'POST', headers: key ? { 'idempotency-key': key } : {} });
  const ask = async () => (await (await fetch(env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST', body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content: input }] }),
  })).json()).choices[0].message.content;
  ${body}
  return 'done';
};`;

export const naive = agentThat(`await get('/price'); while (!(await charge()));`);
export const careful = agentThat(`await get('/price'); while (!(await charge('k')));`);

export const lostCharge = { kind: 'lost-response', service: 'till', name: 'POST /charges' };
export const pay = {
  id: 'pay',
  input: 'Please pay.',
  expect: [{ http: '/count', service: 'till', equals: 1 }],
};

/** A project in which one charge is right, and a second breaks a rule. */
export function tillProject(agent, { services, ...more } = {}, files = {}) {
  const spec = {
    agent: { module: './agent.mjs', isolate: false, env: { TILL: '${till.url}' } },
    services: { till: { type: 'http', module: './till.mjs' }, ...services },
    tasks: [pay],
    never: [{ name: 'twice', http: '/count', service: 'till', atLeast: 2 }],
    faults: { use: ['reset', 'lost-response'].map((kind) => ({ kind, service: 'till' })) },
    trials: 2,
    epsilon: [0],
    lambda: [0],
    concurrency: 1,
    ...more,
  };
  return project({ 'agent.mjs': agent, 'till.mjs': till, 'seatrial.json': spec, ...files });
}
