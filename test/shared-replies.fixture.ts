import { json } from 'node:stream/consumers';
import { serve } from './project.fixture.ts';

/**
 * A stand-in for a real model, which numbers its replies and repeats the last word of each question. A stream splits that
 * word over two events. `instead` may answer a question itself, and says whether it has.
 */
export async function numberingModel(instead = (_question, _response) => false) {
  const asked = [];
  const url = await serve(async (request, response) => {
    const { messages, stream } = await json(request);
    const question = messages.at(-1).content;
    const content = `${asked.push(question)} ${question.split(' ').at(-1)}`;
    if (await instead(question, response)) return;
    const usage = { prompt_tokens: 1000, completion_tokens: 0 };
    if (!stream) {
      const choices = [{ message: { role: 'assistant', content }, finish_reason: 'stop' }];
      response.writeHead(200, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ choices, usage }));
    }
    const event = (choice, rest = {}) => `data: ${JSON.stringify({ choices: [choice], ...rest })}\n\n`;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(event({ delta: { role: 'assistant', content: content.slice(0, -9) } }));
    response.write(event({ delta: { content: content.slice(-9) } }));
    response.end(`${event({ delta: {}, finish_reason: 'stop' }, { usage })}data: [DONE]\n\n`);
  });
  return { asked, llm: { type: 'model', upstream: `${url}/v1`, prices: { m: { input: 1000, output: 0 } } } };
}

const tools = `
async function ask(content, { stream, signal } = {}) {
  const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'm', stream, messages: [{ role: 'user', content }] }),
    signal,
  });
  if (!response.ok) return 'status ' + response.status;
  if (!stream) return (await response.json()).choices[0].message.content;
  const events = (await response.text()).match(/(?<=^data: ){.*/gm);
  return events.map((text) => JSON.parse(text).choices[0].delta.content ?? '').join('');
}
const order = async () => (await (await fetch(process.env.SHOP + '/orders', { method: 'POST' })).json()).id;
`;

/** A project whose agent has this body, and may `ask` its model and `order` at a shop. Its only fault is a short delay. */
export function asking(llm, body, spec = {}) {
  return {
    'seatrial.json': {
      agent: { module: './agent.mjs', isolate: false, env: { SHOP: '${shop.url}' } },
      services: { llm, shop: { type: 'http', module: './shop.mjs' } },
      tasks: [{ id: 'a', input: 'Order.' }],
      expect: [{ answer: true, matches: '^ok' }],
      faults: { use: [{ kind: 'latency', service: 'shop', duration: '1ms' }] },
      trials: 1,
      epsilon: [0],
      lambda: [0, 1],
      ...spec,
    },
    'shop.mjs': 'export default () => () => Response.json({ id: crypto.randomUUID() });',
    'agent.mjs': `${tools}\nexport default async ({ input }) => { ${body} };`,
  };
}

/** Asks the same twice, and then has the model repeat an id that is new in each trial. It answers with the replies' numbers. */
export const threeQuestions = `
  const replies = [await ask('plan'), await ask('plan')];
  const id = await order();
  replies.push(await ask('confirm ' + id, { stream: true }));
  return [replies[2].endsWith(' ' + id) ? 'ok' : 'wrong id', ...replies.map((reply) => parseInt(reply))].join(' ');
`;
