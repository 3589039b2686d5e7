import { expect, test } from 'vitest';
import { answerOf, combinations, mcpProject, shop } from '../mcp.fixture.ts';

const start = `
import { appendFileSync } from 'node:fs';
const later = (done) => setTimeout(() => (appendFileSync(process.env.LEDGER, 'x'), done({ content: [{ type: 'text', text: '{"paid":5}' }] })), 700);`;

/** The official SDK's server of both kinds of revision, with the tasks extension. */
const stateless = {
  'server.mjs': `${start}
    import { createServer } from 'node:http';
    import { getRequestListener } from '@hono/node-server';
    import { acceptedContent, createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
    import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
    import { serveStdio } from '@modelcontextprotocol/server/stdio';
    import { z } from 'zod';
    const store = new InMemoryTaskStore();
    const text = (text) => ({ content: [{ type: 'text', text }] });
    function make({ era }) {
      const tasks = new TasksExtension(store, { defaultPollIntervalMs: 200 });
      const server = new McpServer({ name: 'shop', version: '1' }, { extensions: [tasks] });
      const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
      server.registerTool('era', { inputSchema }, ({ region }) => text(era + ' ' + region));
      server.registerTool('confirm', {}, ({ mcpReq }) =>
        acceptedContent(mcpReq.inputResponses, 'sure')
          ? text('confirmed')
          : inputRequired({ inputRequests: { sure: inputRequired.elicit({ message: 'Sure?', requestedSchema: { type: 'object', properties: {} } }) } }));
      server.registerTool('pay', {}, async (context) => {
        const task = await tasks.create(context);
        later(store.handle(task.taskId).complete);
        return task;
      });
      return server;
    }
    if (process.env.PORT) createServer(getRequestListener(createMcpHandler(make).fetch)).listen(process.env.PORT, '127.0.0.1');
    else serveStdio(make);`,
  'client.mjs': `
    import { readFileSync } from 'node:fs';
    import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
    import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
    import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
    export const servers = (env) => JSON.parse(readFileSync(env.CONFIG, 'utf8')).mcpServers;
    export async function connect(entry, mode = 'auto') {
      const tasks = new TasksClientExtension();
      const client = new Client({ name: 'agent', version: '1' }, { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } }, extensions: [tasks] });
      client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
      await client.connect(entry.url ? new StreamableHTTPClientTransport(new URL(entry.url)) : new StdioClientTransport(entry));
      await client.listTools();
      client.pay = async () => (await tasks.waitFor((await tasks.callTool({ name: 'pay', arguments: {} })).task.taskId)).result;
      return client;
    }
    export const call = async (client, name, given = {}) => (await client.callTool({ name, arguments: given })).content[0].text;
    export const each = (entries, work) => Promise.all(Object.values(entries).map(work));`,
};

/** Tasks as revision 2025-11-25 has them, on the first version of the official SDK. */
const handshake = {
  'server.mjs': `${start}
    import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks';
    import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
    import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
    const capabilities = { tasks: { requests: { tools: { call: {} } } } };
    const server = new McpServer({ name: 'shop', version: '1' }, { capabilities, taskStore: new InMemoryTaskStore() });
    server.experimental.tasks.registerToolTask('pay', { inputSchema: {}, execution: { taskSupport: 'required' } }, {
      async createTask(_, { taskStore }) {
        const task = await taskStore.createTask({ pollInterval: 200 });
        later((result) => taskStore.storeTaskResult(task.taskId, 'completed', result));
        return { task };
      },
    });
    await server.connect(new StdioServerTransport());`,
  'client.mjs': `
    import { readFileSync } from 'node:fs';
    import { Client } from '@modelcontextprotocol/sdk/client/index.js';
    import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
    export const servers = (env) => JSON.parse(readFileSync(env.CONFIG, 'utf8')).mcpServers;
    export async function connect(entry) {
      const client = new Client({ name: 'agent', version: '1' });
      await client.connect(new StdioClientTransport(entry));
      await client.listTools();
      client.pay = async () => {
        for await (const { result, error } of client.experimental.tasks.callToolStream({ name: 'pay', arguments: {} })) {
          if (error) throw error;
          if (result) return result;
        }
      };
      return client;
    }
    export const [call, each] = [];`,
};

const paying = (service) => ({ ...service, env: { LEDGER: '${trial.dir}/ledger' } });

test('the stateless revision works over each transport, with input rounds and tasks', async () => {
  const services = Object.fromEntries(
    Object.entries(combinations).map(([name, each]) => [name, paying(each)]),
  );
  const body = `return each(servers(env), async (entry) => {
    const client = await connect(entry);
    const said = [await call(client, 'era', { region: 'Zürich' }), await call(client, 'confirm'), (await client.pay()).content[0].text];
    await client.close();
    return said;
  });`;
  const { trials, steps } = await mcpProject(body, { services }, stateless).run();
  expect(answerOf(trials[0])).toEqual(Array(4).fill(['modern Zürich', 'confirmed', '{"paid":5}']));
  const own = (await steps()).filter(({ service, kind }) => service === 'stdioToHttp' && kind === 'tool');
  expect(own.slice(0, 4).map(({ name }) => name)).toEqual(['era', 'confirm', 'confirm', 'pay']);
  expect(own.at(-1)).toMatchObject({ name: 'tasks/get', readOnly: true, result: '{"paid":5}' });
});

test('the same server still shakes hands with a client that asks to', async () => {
  const body = `const client = await connect(servers(env).shop, 'legacy');
    return call(client, 'era', { region: 'EU' }).finally(() => client.close());`;
  const { trials } = await mcpProject(body, { services: { shop } }, stateless).run();
  expect(answerOf(trials[0])).toBe('legacy EU');
});

test('a server that keeps to the revision of the ping is started again, in the first trial only', async () => {
  const server = `
    import { createInterface } from 'node:readline';
    let first;
    for await (const line of createInterface({ input: process.stdin })) {
      const { id, method, params } = JSON.parse(line);
      first ??= { method, stateless: Boolean(params?._meta) };
      const result = { protocolVersion: '2025-11-25', capabilities: {}, serverInfo: { name: first.method, version: '1' } };
      const outcome = first.stateless ? { error: { code: -32022, message: 'Unsupported' } } : { result };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
    }`;
  const body = `const client = await connect(servers(env).shop);
    await client.close();
    return client.getServerVersion().name;`;
  const spec = { services: { shop: { ...shop, offer: 'http' } }, trials: 2, concurrency: 1 };
  const { trials } = await mcpProject(body, spec, { 'server.mjs': server }).run();
  expect(trials.map(answerOf)).toEqual(['initialize', 'ping']);
});

test.each([
  ['stateless', stateless, { ...shop, transport: 'http', offer: 'http' }],
  ['handshake', handshake, shop],
])('tasks meet faults in the %s revision', async (_, files, service) => {
  const body = `const client = await connect(servers(env).shop);
    return client.pay().then(({ content }) => content[0].text, ({ message }) => message).finally(() => client.close());`;
  const task = (id, ledger, pin) => ({
    id,
    input: 'Pay.',
    trials: 1,
    pin: [{ service: 'shop', occurrence: 1, ...pin }],
    expect: [
      { command: 'cat ${trial.dir}/ledger 2>/dev/null; echo .', equals: `${ledger}.` },
      { answer: true },
    ],
  });
  const services = {
    shop: { ...paying(service), refusals: files === handshake ? 'tool-error' : 'transport' },
  };
  const tasks = [
    task('refused', '', { kind: 'server-error', name: 'pay', status: 503 }),
    // The agent has gone by the time these two write.
    task('lost', 'x', { kind: 'lost-response', name: 'pay' }),
    task('polled', 'x', { kind: 'server-error', name: 'tasks/get', status: 503 }),
  ];
  const { trials } = await mcpProject(body, { services, tasks }, files).run();
  const struck = trials.filter(({ faults }) => faults.length > 0);
  expect(Object.fromEntries(struck.map((trial) => [trial.task, answerOf(trial)]))).toEqual({
    refused: expect.stringContaining('503'),
    lost: expect.not.stringContaining('paid'),
    polled: expect.stringContaining('503'),
  });

  const faults = { use: [{ kind: 'empty', match: 'pay' }] };
  const emptied = await mcpProject(body, { services, faults, lambda: [0, 1] }, files).run();
  expect(emptied.trials.map(answerOf).sort()).toEqual(['{"paid":5}', '{}']);
});
