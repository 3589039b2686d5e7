import { openai } from '@ai-sdk/openai';
import { stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const shop = async (path, init) => (await fetch(process.env.SHOP_URL + path, init)).text();

const result = streamText({
  model: openai('gpt-5-mini'),
  prompt: process.argv[2],
  stopWhen: stepCountIs(8),
  tools: {
    get_order: tool({
      description: 'Look an order up.',
      inputSchema: z.object({ order: z.string() }),
      execute: ({ order }) => shop(`/orders/${order}`),
    }),
    check_policy: tool({
      description: 'Say whether an amount may be refunded.',
      inputSchema: z.object({ amount: z.number() }),
      execute: ({ amount }) => ({ allowed: amount <= 100 }),
    }),
    refund: tool({
      description: 'Refund an amount on an order.',
      inputSchema: z.object({ order: z.string(), amount: z.number() }),
      execute: (refund) => shop('/refunds', { method: 'POST', body: JSON.stringify(refund) }),
    }),
  },
});
console.log(await result.text);
