import { starterSpec } from './spec.ts';

const agent = `// Asks the model what to do, and does it. Remove the idempotency-key header to see Seatrial catch a double refund.
import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const { OPENAI_BASE_URL, OPENAI_API_KEY, SHOP_URL, MODEL = 'gpt-4o-mini' } = process.env;

async function post(url, body, headers) {
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  };
  for (let attempt = 1; attempt <= 12; attempt++) {
    const reply = await fetch(url, request).catch(() => undefined);
    if (reply?.ok) return reply.json();
    await sleep(20 * attempt);
  }
  throw new Error('No answer from ' + url);
}

const parameters = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };
const tools = [{ type: 'function', function: { name: 'refund', description: 'Refunds an order.', parameters } }];
const messages = [{ role: 'user', content: await text(process.stdin) }];

for (let turn = 0; turn < 5; turn++) {
  const { choices } = await post(
    OPENAI_BASE_URL + '/chat/completions',
    { model: MODEL, messages, tools },
    { authorization: 'Bearer ' + OPENAI_API_KEY },
  );
  const { message } = choices[0];
  messages.push(message);
  if (!message.tool_calls?.length) break;
  for (const call of message.tool_calls) {
    const headers = { 'idempotency-key': randomUUID() };
    const result = await post(SHOP_URL + '/refunds', JSON.parse(call.function.arguments), headers);
    messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(result) });
  }
}
console.log(messages.at(-1).content);
`;

const model = `// A script that stands in for a language model, so that this project needs no key.
export default function model({ messages }) {
  const order = /\\b[A-Z]\\d\\d\\b/.exec(messages[0].content)?.[0];
  return messages.at(-1).role === 'tool'
    ? { text: 'I have refunded order ' + order + '.' }
    : { toolCalls: [{ name: 'refund', arguments: { order } }] };
}
`;

const shop = `// A shop's API, made afresh for each trial. It repeats a refund unless the request has the same idempotency key.
export default function shop() {
  const refunds = new Map();
  return async (request) => {
    if (request.method === 'GET') return Response.json([...refunds.values()]);
    const { order } = await request.json();
    refunds.set(request.headers.get('idempotency-key') ?? refunds.size, order);
    return Response.json({ refunded: order });
  };
}
`;

/** A project that passes with no key, by file name. */
export const javascriptStarter: Readonly<Record<string, string>> = {
  'seatrial.yaml': starterSpec(
    'command: [node, agent.mjs] # the input is on stdin; stdout is the answer',
    './shop.mjs',
    './model.mjs',
  ),
  'agent.mjs': agent,
  'model.mjs': model,
  'shop.mjs': shop,
};
