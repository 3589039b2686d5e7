// With the argument "require", the packages load as CommonJS.
import { createRequire } from 'node:module';

const load = process.argv[2] === 'require' ? createRequire(import.meta.url) : (name) => import(name);
const { tool } = await load('@langchain/core/tools');
const { createReactAgent } = await load('@langchain/langgraph/prebuilt');
const { ChatOpenAI } = await load('@langchain/openai');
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

const tools = Object.entries(functions).map(([name, work]) =>
  tool(work, { name, schema: z.object({ seat: z.string() }) }),
);
const agent = createReactAgent({ llm: new ChatOpenAI({ model: 'gpt-5-mini' }), tools });
await agent.invoke({ messages: [{ role: 'user', content: 'Book.' }] }, { recursionLimit: 60 });
console.log(JSON.stringify(ran));
