import { expect } from 'vitest';
import { project } from './project.fixture.ts';

/** A server on the official SDK, over stdio or, given $PORT, HTTP. A tool with any other name counts its calls. */
const server = `
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import * as mcp from '@modelcontextprotocol/sdk/types.js';

const counts = {};
const data = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value });
let seen;

function serve(transport) {
  const capabilities = { tools: { listChanged: true }, resources: {}, prompts: {}, logging: {} };
  const server = new Server({ name: 'shop', version: '1' }, { capabilities });
  const tools = {
    counts: () => data(counts),
    refuse: () => ({ content: [{ type: 'text', text: 'no such order' }], isError: true }),
    die() {
      console.error('out of ink');
      process.exit(7);
    },
    // It goes on only once the client has seen its progress, so a buffered stream would never end.
    async slow({ _meta, sendNotification }) {
      const wasSeen = new Promise((resolve) => (seen = resolve));
      await sendNotification({ method: 'notifications/progress', params: { progressToken: _meta.progressToken, progress: 1 } });
      await wasSeen;
      if (process.env.DB) {
        const { default: Database } = await import('libsql');
        new Database(process.env.DB).exec('insert into done values (1)');
      }
      return data({ done: true });
    },
    async late({ _meta, sendNotification }) {
      await sendNotification({ method: 'notifications/progress', params: { progressToken: _meta.progressToken, progress: 1 } });
      await new Promise((resolve) => setTimeout(resolve, 500));
      return data({ written: true });
    },
    seen: () => (seen(), data({})),
    async chatty({ sendNotification, sendRequest }) {
      await sendNotification({ method: 'notifications/message', params: { level: 'info', data: 'working' } });
      await server.sendToolListChanged();
      const ask = (method, params, schema) => sendRequest({ method, params }, schema);
      const { roots } = await ask('roots/list', {}, mcp.ListRootsResultSchema);
      const { content } = await ask('sampling/createMessage', { messages: [], maxTokens: 1 }, mcp.CreateMessageResultSchema);
      const form = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
      const { action } = await ask('elicitation/create', form, mcp.ElicitResultSchema);
      return data({ root: roots[0].uri, sampled: content.text, action });
    },
  };
  server.setRequestHandler(mcp.ListToolsRequestSchema, () => ({
    tools: [
      { name: 'look', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } },
      { name: 'typed', inputSchema: { type: 'object' }, outputSchema: { type: 'object', required: ['calls'] } },
    ],
  }));
  server.setRequestHandler(mcp.CallToolRequestSchema, ({ params: { name } }, extra) =>
    tools[name] ? tools[name](extra) : data({ calls: (counts[name] = (counts[name] ?? 0) + 1) }),
  );
  server.setRequestHandler(mcp.ReadResourceRequestSchema, ({ params: { uri } }) => ({ contents: [{ uri, text: 'policy' }] }));
  server.setRequestHandler(mcp.GetPromptRequestSchema, () => ({ messages: [{ role: 'user', content: { type: 'text', text: 'Hello' } }] }));
  return server.connect(transport);
}

if (process.env.PORT) {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js');
  const sessions = new Map();
  createServer(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, transport) });
    if (!id) await serve(transport);
    await transport.handleRequest(request, response);
  }).listen(process.env.PORT, '127.0.0.1');
} else {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  await serve(new StdioServerTransport());
}
`;

/** The official client, set up from an entry of an `mcpServers` file. */
const client = `
import { readFileSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

export const servers = (env) => JSON.parse(readFileSync(env.CONFIG, 'utf8')).mcpServers;

export async function connect(entry, capabilities = {}) {
  const client = new Client({ name: 'agent', version: '1' }, { capabilities });
  await client.connect(entry.url ? new StreamableHTTPClientTransport(new URL(entry.url)) : new StdioClientTransport(entry));
  return client;
}

/** A tool's result, or what the client threw. */
export const call = (client, name, given = {}, options = {}) =>
  client.callTool({ name, arguments: given }, undefined, options).catch(({ code, message }) => ({ threw: message, code }));

export const each = async (entries, work) =>
  Object.fromEntries(await Promise.all(Object.entries(entries).map(async ([name, entry]) => [name, await work(entry, name)])));
`;

export const shop = { type: 'mcp', command: ['node', 'server.mjs'] };

/** Each transport of the server, behind each transport of the agent. */
export const combinations = {
  stdioToStdio: shop,
  httpToStdio: { ...shop, offer: 'http' },
  stdioToHttp: { ...shop, transport: 'http' },
  httpToHttp: { ...shop, transport: 'http', offer: 'http' },
};

/** A project whose module agent runs `body` and answers with what that returns, as JSON. `kept` is made at import. */
export function mcpProject(body, spec, files = {}, kept = '{}') {
  const agent = `
    import * as mcp from '@modelcontextprotocol/sdk/types.js';
    import { call, connect, each, servers } from './client.mjs';
    const kept = ${kept};
    export default async ({ env, dir }) => JSON.stringify(await (async () => { ${body} })());`;
  return project(
    {
      'server.mjs': server,
      'client.mjs': client,
      'agent.mjs': agent,
      'seatrial.yaml': {
        agent: { module: './agent.mjs', isolate: false, env: { CONFIG: '${mcp.config}' } },
        tasks: [{ id: 'task', input: 'Go.', expect: [{ answer: true }] }],
        trials: 1,
        epsilon: [0],
        lambda: [0],
        ...spec,
      },
      ...files,
    },
    { packages: true },
  );
}

export function answerOf(trial) {
  expect(trial.outcome, `${trial.reason}\n${trial.stderr}`).toBe('passed');
  return JSON.parse(trial.answer);
}
