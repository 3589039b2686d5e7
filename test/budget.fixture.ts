import { runInProcess } from './in-process.fixture.ts';
import { project, serve, small } from './project.fixture.ts';

// The upstream here is a stand-in that the test serves, in the shape of Chat Completions.

const agent = `const ask = (content = 'Hi') => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST',
  body: JSON.stringify({ model: 'tiny', messages: [{ role: 'user', content }] }),
});
export default async () => (await (await ask()).json()).choices[0].message.content;
export const reads = async ({ input }) => input && (await (await ask()).json()).choices[0].message.content;
export async function thrice() {
  let answer = '';
  for (let turn = 0, tries = 0; turn < 3 && tries < 8; tries++) {
    const text = await ask('Turn ' + turn).then(async (reply) => (await reply.json()).choices[0].message.content).catch(() => null);
    if (text) [answer, turn] = [text, turn + 1];
  }
  return answer;
}
export const embeds = async () => (await fetch(process.env.OPENAI_BASE_URL + '/embeddings', { method: 'POST', body: '{"model":"tiny"}' })).text();
export const loops = async () => { for (;;) await ask().then((reply) => reply.text(), () => {}); };`;

export const completion = (content) =>
  JSON.stringify({
    choices: [{ message: { role: 'assistant', content } }],
    usage: { prompt_tokens: 1000, completion_tokens: 0 },
  });

/** Each call costs $1. */
const prices = { tiny: { input: 1000, output: 1000 } };

export async function on(handler, spec = {}, llm = { prices }) {
  const upstream = await serve(handler ?? ((_, response) => response.end(completion('Hello'))));
  const whole = {
    ...small,
    trials: 10,
    concurrency: 1,
    agent: { module: './agent.mjs', isolate: false },
    services: { llm: { type: 'model', upstream, ...llm } },
    tasks: [{ input: 'Hi', expect: [{ answer: true }] }],
    ...spec,
  };
  const files = { 'agent.mjs': agent, 'seatrial.json': whole };
  return { ...project(files), spec: whole, runHere: () => runInProcess(files) };
}
