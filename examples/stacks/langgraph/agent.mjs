import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { z } from 'zod';

const shop = async (path, init) => (await fetch(process.env.SHOP_URL + path, init)).text();

const tools = [
  tool(({ order }) => shop(`/orders/${order}`), {
    name: 'get_order',
    description: 'Look an order up.',
    schema: z.object({ order: z.string() }),
  }),
  tool(({ amount }) => ({ allowed: amount <= 100 }), {
    name: 'check_policy',
    description: 'Say whether an amount may be refunded.',
    schema: z.object({ amount: z.number() }),
  }),
  tool((refund) => shop('/refunds', { method: 'POST', body: JSON.stringify(refund) }), {
    name: 'refund',
    description: 'Refund an amount on an order.',
    schema: z.object({ order: z.string(), amount: z.number() }),
  }),
];
const model = new ChatOpenAI({ model: 'gpt-5-mini' }).bindTools(tools);

const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
  .addNode('tools', new ToolNode(tools))
  .addEdge(START, 'model')
  .addConditionalEdges('model', toolsCondition)
  .addEdge('tools', 'model')
  .compile();

const input = { messages: [{ role: 'user', content: process.argv[2] }] };
for await (const [message] of await graph.stream(input, { streamMode: 'messages' }))
  if (message.type === 'ai') process.stdout.write(message.text);
