export const ORDER = '1234567890123456789';

/**
 * A project whose agent talks with a user over three turns, and asks the model at `upstream`. It keeps only its replies
 * from one turn to the next, and each is a field of its model's JSON. `prompt.txt` and `closing.txt` change what it says.
 */
export const chatDesk = (upstream) => ({
  'prompt.txt': 'You are a refund desk.',
  'closing.txt': 'Goodbye.',
  'shop.mjs': `export default () => async (request) => new Response(await request.text(), { status: 201 });`,
  'agent.mjs': `
    import { readFileSync } from 'node:fs';
    const file = (name) => readFileSync(new URL(name, import.meta.url), 'utf8');
    export default async function agent({ messages, env }) {
      const history = [{ role: 'system', content: file('prompt.txt') }, ...messages];
      for (;;) {
        const body = JSON.stringify({ model: 'gpt-4o-mini', messages: history });
        const response = await fetch(env.LLM + '/chat/completions', { method: 'POST', body });
        const { message } = (await response.json()).choices[0];
        const [call] = message.tool_calls ?? [];
        if (!call) return JSON.parse(message.content).say.replace('CLOSING', file('closing.txt'));
        const headers = { 'content-type': 'application/json' };
        const result = await fetch(env.SHOP + '/refunds', { method: 'POST', headers, body: call.function.arguments });
        history.push(message, { role: 'tool', tool_call_id: call.id, content: await result.text() });
      }
    }`,
  'seatrial.yaml': `
name: chat-desk
agent: { module: ./agent.mjs, isolate: false, env: { LLM: "\${llm.url}/v1", SHOP: "\${shop.url}" } }
services:
  shop: { type: http, module: ./shop.mjs }
  llm: { type: model, upstream: "${upstream}/v1", apiKey: none-needed }
tasks:
  - id: refund
    input: I would like a refund.
    turns: [It is my last order., That is all.]
    expect:
      - { called: POST /refunds, with: { order: ${ORDER} } }
      - { name: takes leave, answer: true, contains: Goodbye }
trials: 1
epsilon: [0]
lambda: [0]
probe: false
`,
});

/** A script that stands in for the model behind `upstream`. */
export function scriptedReply({ messages }) {
  const say = (text) => ({ role: 'assistant', content: JSON.stringify({ say: text }) });
  const call = {
    id: 'call_1',
    type: 'function',
    function: { name: 'refund', arguments: `{"order":${ORDER}}` },
  };
  const turn = messages.filter(({ role }) => role === 'user').length;
  const message =
    messages.at(-1).role === 'tool'
      ? say('It is refunded.')
      : [say('Which order?'), { role: 'assistant', content: null, tool_calls: [call] }, say('CLOSING')][
          turn - 1
        ];
  return {
    ...{ id: 'reply', object: 'chat.completion', model: 'gpt-4o-mini' },
    choices: [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 },
  };
}
