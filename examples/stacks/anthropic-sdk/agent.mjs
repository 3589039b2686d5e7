import Anthropic from '@anthropic-ai/sdk';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { z } from 'zod';

const shop = async (path, init) => (await fetch(process.env.SHOP_URL + path, init)).text();

const { content } = await new Anthropic().beta.messages.toolRunner({
  model: 'claude-haiku-4-5',
  max_tokens: 1024,
  max_iterations: 8,
  stream: true,
  messages: [{ role: 'user', content: process.argv[2] }],
  tools: [
    betaZodTool({
      name: 'get_order',
      description: 'Look an order up.',
      inputSchema: z.object({ order: z.string() }),
      run: ({ order }) => shop(`/orders/${order}`),
    }),
    betaZodTool({
      name: 'refund',
      description: 'Refund an amount on an order.',
      inputSchema: z.object({ order: z.string(), amount: z.number() }),
      run: (refund) => shop('/refunds', { method: 'POST', body: JSON.stringify(refund) }),
    }),
  ],
});
console.log(content.map((block) => block.text ?? '').join(''));
