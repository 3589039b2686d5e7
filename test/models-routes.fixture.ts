// An agent that runs one tool loop through a provider's own SDK, by the route that its input names.
import { setTimeout as sleep } from 'node:timers/promises';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { ResponsesWS } from 'openai/resources/responses/ws';

const tools = [{ type: 'function', name: 'refund', parameters: { type: 'object' } }];
const isPending = ({ status }) => status === 'queued' || status === 'in_progress';

/** Each way gives a function that sends one request, and resolves to the finished reply. */
const responses = {
  plain: (client) => (body) => client.responses.create(body),
  background: (client) => async (body) => {
    let reply = await client.responses.create({ ...body, background: true });
    while (isPending(reply)) reply = await sleep(5).then(() => client.responses.retrieve(reply.id));
    return reply;
  },
  socket(client) {
    let socket = null;
    return (body) =>
      new Promise((resolve, reject) => {
        if (socket?.socket.readyState !== 1) socket = new ResponsesWS(client);
        const listeners = {
          'response.completed': ({ response }) => settle(resolve, response),
          error: ({ error }) => settle(reject, new Error(`error ${error?.status ?? error?.code}`)),
          close: (code) => settle(reject, new Error(`closed ${code}`)),
          raw: () => settle(reject, new Error('not JSON')),
        };
        function settle(end, value) {
          for (const [name, listener] of Object.entries(listeners)) socket.off(name, listener);
          end(value);
        }
        for (const [name, listener] of Object.entries(listeners)) socket.on(name, listener);
        socket.send({ type: 'response.create', store: false, ...body });
      });
  },
};

async function joined(stream, reply = { steps: [] }) {
  for await (const { interaction, index, step, delta } of stream) {
    Object.assign(reply, interaction);
    if (step) reply.steps[index] = step;
    if (delta?.text) reply.output_text = (reply.output_text ?? '') + delta.text;
  }
  return reply;
}

const interactions = {
  plain: (client) => (body) => client.interactions.create(body),
  streamed: (client) => async (body) => joined(await client.interactions.create({ ...body, stream: true })),
  background: (client) => async (body) => {
    let reply = await client.interactions.create({ ...body, background: true });
    while (isPending(reply)) reply = await sleep(5).then(() => client.interactions.get(reply.id));
    return reply;
  },
};

const apis = {
  responses: (way) => ({
    ask: responses[way](new OpenAI({ maxRetries: 0 })),
    request: (input, id) => ({ model: 'gpt-5', tools, input, previous_response_id: id }),
    results: ({ output }) =>
      output.flatMap(({ call_id }) =>
        call_id ? { type: 'function_call_output', call_id, output: 'refunded' } : [],
      ),
    text: ({ output }) => output[0]?.content?.[0].text,
  }),
  interactions: (way) => ({
    ask: interactions[way](new GoogleGenAI({})),
    request: (input, id) => ({ model: 'gemini-2.5-pro', tools, input, previous_interaction_id: id }),
    results: ({ steps = [] }) =>
      steps.flatMap(({ id, name }) =>
        name ? { type: 'function_result', call_id: id, name, result: 'refunded' } : [],
      ),
    text: (reply) => reply.output_text,
  }),
};

export default async ({ input }) => {
  const [name, way] = input.split(' ');
  const { ask, request, results, text } = apis[name](way);
  let next = request('Refund it.');
  for (let turn = 0; turn < 4; turn++) {
    const reply = await ask(next).catch((error) => error);
    if (reply instanceof Error) return reply.message;
    const outputs = results(reply);
    if (outputs.length === 0 && text(reply)) return text(reply);
    next = request(outputs.length > 0 ? outputs : 'Go on.', reply.id);
  }
  return 'gave up';
};
