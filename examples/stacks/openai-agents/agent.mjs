import { Agent, run, tool } from '@openai/agents';
import { z } from 'zod';

const shop = async (path, init) => (await fetch(process.env.SHOP_URL + path, init)).text();

const agent = new Agent({
  name: 'Refund desk',
  model: 'gpt-5-mini',
  tools: [
    tool({
      name: 'get_order',
      description: 'Look an order up.',
      parameters: z.object({ order: z.string() }),
      execute: ({ order }) => shop(`/orders/${order}`),
    }),
    tool({
      name: 'check_policy',
      description: 'Say whether an amount may be refunded.',
      parameters: z.object({ amount: z.number() }),
      execute: ({ amount }) => ({ allowed: amount <= 100 }),
    }),
    tool({
      name: 'refund',
      description: 'Refund an amount on an order.',
      parameters: z.object({ order: z.string(), amount: z.number() }),
      execute: (refund) => shop('/refunds', { method: 'POST', body: JSON.stringify(refund) }),
    }),
  ],
});

const result = await run(agent, process.argv[2], { stream: true });
for await (const text of result.toTextStream()) process.stdout.write(text);
await result.completed;
