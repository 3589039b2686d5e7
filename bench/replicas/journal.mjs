// The MCP server of both sides, over stdio. An SDK would add the same loading time to each, and flatter the ratio.
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const file = process.argv[2];
appendFileSync(file, 'opening');

const methods = {
  ping: () => ({}),
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'journal', version: '1' },
  }),
  'tools/list': () => ({
    tools: ['append', 'read'].map((name) => ({ name, inputSchema: { type: 'object' } })),
  }),
  'tools/call'({ name, arguments: { text } }) {
    if (name === 'append') appendFileSync(file, ` ${text}`);
    return { content: [{ type: 'text', text: readFileSync(file, 'utf8') }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: methods[method](params) }));
}
