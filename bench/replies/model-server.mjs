// A script behind a Chat Completions server on loopback, so that Seatrial takes it for a real model. It is no language
// model. The server counts the calls that reach it, which is a measure that owes nothing to Seatrial's own record.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { seededRandom } from '../../build/core/random.js';

const words = ['well', 'now', 'so', 'right', 'next', 'then', 'good', 'fine'];

/** As a model at a temperature above 0 does, it words a tool call or a thought anew each time. `random` is one stream. */
export async function serveScript(script, seed = 1) {
  const random = seededRandom('model server', seed);
  const aside = () => Array.from({ length: 6 }, () => words[Math.floor(random() * words.length)]).join(' ');
  const served = { url: '', calls: 0, close: () => server.close().closeAllConnections() };

  async function complete({ messages, tools = [] }) {
    const asked = messages.flatMap(({ tool_calls: calls = [] }) => calls);
    const { text, toolCalls } = await script({
      messages: messages.map(({ role, content, tool_call_id: id }) => ({
        role,
        content: content ?? '',
        name: asked.find((call) => call.id === id)?.function.name,
      })),
      tools: tools.map((tool) => tool.function),
      random,
    });
    const calls = toolCalls?.map(({ name, arguments: values }) => ({
      id: `call_${randomUUID().replaceAll('-', '')}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(values) },
    }));
    const content = text?.replace(/^Thought:/, `Thought: ${aside()}.`) ?? aside();
    const message = { role: 'assistant', content, tool_calls: calls };
    const tokens = (value) => Math.ceil(JSON.stringify(value).length / 4);
    return {
      id: `chatcmpl-${randomUUID()}`,
      object: 'chat.completion',
      model: 'script',
      choices: [{ index: 0, message, finish_reason: calls ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: tokens(messages), completion_tokens: tokens(message) },
    };
  }

  const server = createServer(async (request, response) => {
    served.calls++;
    const [status, body] = await json(request)
      .then(complete)
      .then(
        (completion) => [200, completion],
        (error) => [400, { error: { type: 'invalid_request_error', message: error.message } }],
      );
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  served.url = `http://127.0.0.1:${server.address().port}/v1`;
  return served;
}
