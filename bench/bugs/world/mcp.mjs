// Two of the shop's tools, as an MCP server with sessions.
import { randomUUID } from 'node:crypto';
import { tools } from '../parts/shop.mjs';
import { totals } from './shop.mjs';

const listed = tools.slice(0, 2).map(({ name, description, parameters }) => ({
  name,
  description,
  inputSchema: parameters,
  annotations: { readOnlyHint: name === 'get_order' },
}));

export default function server() {
  const [sessions, refunds] = [new Set(), new Map()];

  function call({ name, arguments: values, _meta: { idempotencyKey: key } }) {
    if (name === 'get_order') return { total: totals[values.order] };
    if (!refunds.has(key)) refunds.set(key, { id: `refunds-${refunds.size + 1}`, ...values });
    return refunds.get(key);
  }

  return async (request) => {
    if (request.method !== 'POST') return new Response(null, { status: 405 });
    const { id, method, params } = await request.json();
    const reply = (result, headers) => Response.json({ jsonrpc: '2.0', id, result }, { headers });
    if (method === 'initialize') {
      const session = randomUUID();
      sessions.add(session);
      const about = { capabilities: { tools: {} }, serverInfo: { name: 'shop', version: '1' } };
      return reply({ protocolVersion: '2025-06-18', ...about }, { 'mcp-session-id': session });
    }
    if (!sessions.has(request.headers.get('mcp-session-id'))) return new Response(null, { status: 404 });
    if (id === undefined) return new Response(null, { status: 202 });
    if (method === 'tools/list') return reply({ tools: listed });
    return reply({ content: [{ type: 'text', text: JSON.stringify(call(params)) }] });
  };
}
