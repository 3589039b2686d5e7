// A home assistant on plain Chat Completions, with nothing of Seatrial in it.
// It reads a request on standard input and prints its answer.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const { OPENAI_BASE_URL, OPENAI_API_KEY, HOME_URL, MODEL } = process.env;

const room = { type: 'string', enum: ['kitchen', 'bedroom', 'office'] };
const tools = [
  tool('set_light', 'Turn a light on or off.', { room, on: { type: 'boolean' } }),
  tool('set_temperature', 'Set the heating.', { room, celsius: { type: 'number' } }),
];

function tool(name, description, properties) {
  const parameters = { type: 'object', properties, required: Object.keys(properties) };
  return { type: 'function', function: { name, description, parameters } };
}

/** Tries three times, which is safe because setting a value twice does no harm. */
async function post(url, body, headers = {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body,
      });
      if (response.status === 429 || response.status >= 500) throw new Error(`got ${response.status}`);
      return await response.json();
    } catch (error) {
      if (attempt === 3) throw error;
      await sleep(1000);
    }
  }
}

async function complete(messages) {
  const body = JSON.stringify({ model: MODEL, messages, tools, temperature: 0.7, max_tokens: 80 });
  const reply = await post(`${OPENAI_BASE_URL}/chat/completions`, body, {
    authorization: `Bearer ${OPENAI_API_KEY}`,
  });
  if (!reply.choices) throw new Error(`the model refused: ${JSON.stringify(reply)}`);
  return reply.choices[0].message;
}

/** One round of tool calls. Shown their results, a model this small calls more tools and undoes its work. */
async function serve(request) {
  const message = await complete([
    { role: 'system', content: 'You control a house. Do what the user asks by calling a tool.' },
    { role: 'user', content: request },
  ]);
  if (!message.tool_calls?.length) return message.content ?? '';
  for (const { function: call } of message.tool_calls) {
    const result = await post(`${HOME_URL}/${encodeURIComponent(call.name)}`, call.arguments);
    if (result.error) return `I could not do that. ${result.error}`;
  }
  return 'Done.';
}

console.log(await serve((await text(process.stdin)).trim()));
