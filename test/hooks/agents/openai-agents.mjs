// With the argument "require", the packages load as CommonJS.
import { createRequire } from 'node:module';

const load = process.argv[2] === 'require' ? createRequire(import.meta.url) : (name) => import(name);
const { Agent, run, tool } = await load('@openai/agents');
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

const errorFunction = (_context, error) => `Failed: ${error}`;
const tools = Object.values(functions).map((execute) =>
  tool({
    description: 'Acts on a seat.',
    parameters: z.object({ seat: z.string() }),
    execute,
    errorFunction,
  }),
);
await run(new Agent({ name: 'Clerk', model: 'gpt-5-mini', tools }), 'Book.', { maxTurns: 30 });
console.log(JSON.stringify(ran));
