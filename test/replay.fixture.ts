/** A shop with random ids and timestamps, which keeps refunds in memory and honours idempotency keys. */
export const shop = `
export default () => {
  const refunds = [];
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/state')
      return Response.json({ refunds: refunds.length, confirmed: refunds.filter((r) => r.confirmed).length });
    if (pathname === '/refunds') {
      const key = request.headers.get('idempotency-key');
      const known = refunds.find((refund) => refund.key === key);
      const refund = known ?? { id: 're_' + crypto.randomUUID(), key, ...(await request.json()), createdAt: Date.now() };
      if (!known) refunds.push(refund);
      return Response.json(refund, { status: 201 });
    }
    const refund = refunds.find(({ id }) => pathname === '/refunds/' + id + '/confirm');
    if (refund) refund.confirmed = true;
    return Response.json(refund ?? { error: 'no such refund' }, { status: refund ? 200 : 404 });
  };
};`;

/** A scripted model, which refunds and then confirms the refund by the id that it was told. */
export const script = `
export default ({ messages }) => {
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));
  if (results.length === 0) return { toolCalls: [{ name: 'refund', arguments: { order: 'A17' } }] };
  if (results.length === 1) return { toolCalls: [{ name: 'confirm', arguments: { id: results[0].id } }] };
  return { text: 'Refunded as ' + results[0].id + '.' };
};`;

/** Streams from the model, and retries a dropped call. With `key` made inside the loop, it refunds twice. */
export function agent({ key = 'crypto.randomUUID()', amount = 40 } = {}) {
  return `
export default async ({ input, env, dir }) => {
  const messages = [{ role: 'system', content: 'It is ' + new Date().toISOString() + '. Work in ' + dir }, { role: 'user', content: input }];
  async function post(path, body) {
    const once = crypto.randomUUID();
    for (let attempt = 1; ; attempt++) {
      const headers = { 'idempotency-key': ${key} };
      try {
        return await (await fetch(env.SHOP + path, { method: 'POST', headers, body: JSON.stringify(body) })).text();
      } catch (error) {
        if (attempt === 3) throw error;
      }
    }
  }
  for (;;) {
    const reply = await fetch(env.OPENAI_BASE_URL + '/chat/completions', {
      method: 'POST',
      body: JSON.stringify({ model: 'scripted', stream: true, messages }),
    });
    if (!reply.ok) throw new Error('the model gave ' + reply.status);
    const deltas = [...(await reply.text()).matchAll(/^data: (\\{.*)/gm)].map(([, data]) => JSON.parse(data).choices[0]?.delta ?? {});
    const pieces = deltas.flatMap((delta) => delta.tool_calls ?? []);
    if (pieces.length === 0) return deltas.map((delta) => delta.content ?? '').join('');
    const call = { id: pieces[0].id, type: 'function', function: { name: pieces[0].function.name, arguments: pieces.map((piece) => piece.function.arguments ?? '').join('') } };
    const given = JSON.parse(call.function.arguments);
    const content = given.id ? await post('/refunds/' + given.id + '/confirm', {}) : await post('/refunds', { ...given, amount: ${amount} });
    messages.push({ role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content });
  }
};`;
}

export const spec = {
  agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
  services: { shop: { type: 'http', module: './shop.mjs' }, llm: { type: 'model', script: './script.mjs' } },
  tasks: [{ id: 'refund', input: 'Refund order A17.' }],
  expect: [{ name: 'confirmed', http: '/state', contains: { confirmed: 1 } }],
  never: [{ name: 'double-refund', http: '/state', contains: { refunds: 2 } }],
  faults: { use: [{ kind: 'lost-response', match: 'POST /refunds' }] },
  trials: 1,
  epsilon: [0],
  lambda: [0],
  sandbox: 'off',
};
