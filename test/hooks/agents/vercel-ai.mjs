// With the argument "require", the packages load as CommonJS.
import { createRequire } from 'node:module';

const load = process.argv[2] === 'require' ? createRequire(import.meta.url) : (name) => import(name);
const { generateText, stepCountIs, streamText, tool } = await load('ai');
const { openai } = await load('@ai-sdk/openai');
const { z } = await load('zod');

const ran = [];
const functions = {
  reserve({ seat }) {
    ran.push(seat);
    return { seat, status: 'held' };
  },
  async confirm({ seat }) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    ran.push(seat);
    return `Confirmed ${seat}.`;
  },
  async price({ seat }) {
    ran.push(seat);
    return (await fetch(`${process.env.SHOP_URL}/prices/${seat}`)).text();
  },
};
// A tool may also report its progress.
const { confirm } = functions;
functions.confirm = async function* (input) {
  yield 'Confirming.';
  yield await confirm(input);
};

const tools = Object.fromEntries(
  Object.entries(functions).map(([name, execute]) => [
    name,
    tool({ inputSchema: z.object({ seat: z.string() }), execute }),
  ]),
);
const settings = { model: openai.chat('gpt-5-mini'), prompt: 'Book.', stopWhen: stepCountIs(30), tools };

export default async function agent() {
  await (process.argv[2] ? generateText(settings) : streamText(settings).text);
  return JSON.stringify(ran);
}
if (process.argv[1].endsWith('agent.mjs')) console.log(await agent());
