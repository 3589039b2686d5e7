import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { answerOf, combinations, mcpProject, shop } from './mcp.fixture.ts';
import { serve } from './project.fixture.ts';

const require = createRequire(import.meta.url);
const filesystem = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
const memory = require.resolve('@modelcontextprotocol/server-memory/dist/index.js');

describe('an mcp service', () => {
  it('gives the replies of the official servers unchanged, and each trial its own data', async () => {
    const { trials } = await mcpProject(
      `const { rmSync } = await import('node:fs');
      const note = dir + '/note.txt';
      const entities = [{ name: 'Zoë', entityType: 'person', observations: ['likes\\n“tea”'] }];
      const scripts = {
        files: [['list_directory', { path: dir }], ['write_file', { path: note, content: 'héllo' }],
          ['read_text_file', { path: note }], ['read_text_file', { path: dir + '/absent' }], ['nothing', {}]],
        memory: [['read_graph', {}], ['create_entities', { entities }], ['search_nodes', { query: 'tea' }]],
      };
      const play = async (entry, name) => {
        const client = await connect(entry);
        const replies = [];
        for (const [tool, given] of scripts[name]) replies.push(await call(client, tool, given));
        replies.push(client.getServerVersion(), client.getServerCapabilities(), await client.listTools());
        await client.close();
        return replies;
      };
      const direct = kept.ran ? null : await each({
        files: { command: process.execPath, args: [${JSON.stringify(filesystem)}, dir] },
        memory: { command: process.execPath, args: [${JSON.stringify(memory)}], env: { MEMORY_FILE_PATH: env.HOME + '/m.jsonl' } },
      }, play);
      if (direct) rmSync(note);
      kept.ran = true;
      return { direct, through: await each(servers(env), play) };`,
      {
        trials: 2,
        concurrency: 1,
        services: {
          files: { type: 'mcp', command: ['node', filesystem, '${trial.dir}'] },
          memory: {
            type: 'mcp',
            offer: 'http',
            command: ['node', memory],
            env: { MEMORY_FILE_PATH: '${trial.dir}/../memory.jsonl' },
          },
        },
      },
    ).run();
    const [first, second] = trials.map(answerOf);
    expect(first.direct.files[2].content[0].text).toBe('héllo');
    expect(first.direct.memory[2].structuredContent.entities).toHaveLength(1);
    expect(first.through).toEqual(first.direct);
    expect(second.through).toEqual(first.direct);
    expect(second.through.files[0].content[0].text).toBe('');
    expect(second.through.memory[0].structuredContent.entities).toEqual([]);
  });

  it('passes on notifications and the server’s requests, and keeps one client going, in every combination', async () => {
    const { trials, steps } = await mcpProject(
      `return each(servers(env), async (entry, name) => {
        const [client, other] = kept[name];
        const { calls } = (await call(client, 'refund', { order: 'A17' })).structuredContent;
        if (client.used) return { calls };
        client.used = true;
        client.setRequestHandler(mcp.ListRootsRequestSchema, () => ({ roots: [{ uri: 'file:///shop' }] }));
        client.setRequestHandler(mcp.CreateMessageRequestSchema, () => ({ model: 'scripted', role: 'assistant', content: { type: 'text', text: 'yes' } }));
        client.setRequestHandler(mcp.ElicitRequestSchema, () => ({ action: 'decline' }));
        const heard = (schema) => new Promise((resolve) => client.setNotificationHandler(schema, resolve));
        const [log, changed] = [heard(mcp.LoggingMessageNotificationSchema), heard(mcp.ToolListChangedNotificationSchema)];
        await call(client, 'slow', {}, { onprogress: () => call(client, 'seen') });
        const asked = (await call(client, 'chatty')).structuredContent;
        await client.ping();
        await client.readResource({ uri: 'shop://policy' });
        await client.getPrompt({ name: 'greet' });
        const again = (await call(other, 'refund')).structuredContent.calls;
        return { calls, asked, log: (await log).params.data, changed: (await changed).method, again };
      });`,
      { services: combinations, trials: 2, concurrency: 1 },
      {},
      'await each(servers(process.env), async (entry) => [await connect(entry, { roots: {}, sampling: {}, elicitation: {} }), await connect(entry)])',
    ).run();
    const [first, second] = trials.map(answerOf);
    const all = await steps();
    for (const name of Object.keys(combinations)) {
      expect(first[name], name).toEqual({
        calls: 1,
        asked: { root: 'file:///shop', sampled: 'yes', action: 'decline' },
        log: 'working',
        changed: 'notifications/tools/list_changed',
        again: 2,
      });
      expect(second[name], name).toEqual({ calls: 1 });
      const own = all.filter(({ service }) => service === name);
      const tools = own.filter(({ kind }) => kind === 'tool');
      expect(tools.map((step) => step.name).join(' ')).toBe(
        'refund slow seen chatty resources/read prompts/get refund',
      );
      expect(tools[0]).toMatchObject({ arguments: { order: 'A17' }, result: '{"calls":1}' });
      expect(tools.slice(4, 6).map(({ result }) => result)).toEqual(['policy', 'Hello']);
      expect(own.filter(({ kind }) => kind === 'session').map((step) => step.name)).toEqual(
        expect.arrayContaining(['initialize', 'notifications/initialized', 'listen', 'response', 'ping']),
      );
    }
  });

  it('makes one action of a call that a scripted model names with a prefix, and gives a call its own changes', async () => {
    const model = `export default ({ messages }) => messages.at(-1).role === 'tool' ? { text: 'done' } : { toolCalls:
      ['local_note', 'mcp__shop__get_refund', 'mcp__shop__refund'].map((name) => ({ name, arguments: { order: 'A17' } })) };`;
    const { trials, steps } = await mcpProject(
      `const client = await connect(servers(env).shop);
      const messages = [{ role: 'user', content: 'Go.' }];
      const ask = async () => (await (await fetch(env.OPENAI_BASE_URL + '/chat/completions',
        { method: 'POST', body: JSON.stringify({ model: 'scripted', messages }) })).json()).choices[0].message;
      messages.push(await ask());
      for (const { id, function: { name, arguments: given } } of messages[1].tool_calls.toReversed()) {
        if (name.startsWith('mcp__')) await call(client, name.split('__')[2], JSON.parse(given));
        messages.push({ role: 'tool', tool_call_id: id, content: 'ok' });
      }
      await ask();
      await call(client, 'slow', {}, { onprogress: () => call(client, 'seen') });
      return 'done';`,
      {
        services: {
          db: { type: 'sqlite', fixture: 'db.sql' },
          shop: { ...shop, env: { DB: '${db.path}' } },
          llm: { type: 'model', script: './model.mjs' },
        },
        expect: [
          { called: 'refund', with: { order: 'A17' }, count: 1 },
          { called: 'mcp__shop__refund', count: 1 },
        ],
      },
      { 'model.mjs': model, 'db.sql': 'create table done (n integer);' },
    ).run();
    expect(answerOf(trials[0])).toBe('done');
    expect(trials[0].actions.join(' ')).toBe(
      'local_note mcp__shop__get_refund mcp__shop__refund respond slow seen',
    );
    const tools = (await steps()).filter(({ kind }) => kind === 'tool');
    expect(tools.map(({ name, toolCall, changes }) => [name, toolCall?.name, changes.length])).toEqual([
      ['refund', 'mcp__shop__refund', 0],
      ['get_refund', 'mcp__shop__get_refund', 0],
      ['local_note', 'local_note', 0],
      ['slow', undefined, 1],
      ['seen', undefined, 0],
    ]);
  });

  it('errors the trial, with the server’s own words, when it dies', async () => {
    const { trials } = await mcpProject(`return call(await connect(servers(env).shop), 'die');`, {
      services: { shop },
    }).run();
    expect(trials[0].outcome).toBe('errored');
    expect(trials[0].reason).toContain('exited with code 7 during the trial\nout of ink');
    expect(JSON.parse(trials[0].answer).threw).toContain('Connection closed');
  });

  it.each([
    ['echo no licence >&2; exit 3', /did not start: it exited with code 3\nno licence/],
    ['echo Listening; cat >/dev/null', /did not answer a ping.*transport: http.*Listening/s],
  ])('says why `%s` did not start', async (command, reason) => {
    const startTimeout = command.includes('exit') ? '30s' : '1s';
    const { code, trials } = await mcpProject('', {
      services: { shop: { type: 'mcp', command, startTimeout } },
    }).run();
    expect(code).toBe(4);
    expect(trials[0].reason).toMatch(reason);
  });

  it('reaches a running stateless server through the shim, with its headers and past its redirect', async () => {
    const calls = [];
    const url = await serve(async (request, response) => {
      if (request.url === '/api?v=1') return response.writeHead(307, { location: '/api/?v=1' }).end();
      const { id, method } = JSON.parse(await text(request));
      calls.push(request.headers);
      const inputSchema = { properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
      const result = method === 'tools/list' ? { tools: [{ name: 'query', inputSchema }] } : { content: [] };
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
    });
    const agent = `
      import { spawn } from 'node:child_process';
      import { createInterface } from 'node:readline';
      const shim = spawn(process.argv[2], JSON.parse(process.argv[3]));
      const lines = createInterface({ input: shim.stdout })[Symbol.asyncIterator]();
      const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
      for (const [id, method] of ['tools/list', 'tools/call'].entries()) {
        const params = { _meta, ...(id && { name: 'query', arguments: { region: 'Zürich' } }) };
        shim.stdin.write(JSON.stringify({ jsonrpc: '2.0', id, method, params }) + '\\n');
        console.log((await lines.next()).value);
      }
      shim.stdin.end();`;
    const { trials } = await mcpProject(
      '',
      {
        agent: { command: ['node', 'stateless.mjs', '${remote.command}', '${remote.args}'] },
        services: {
          remote: { type: 'mcp', url: `${url}/api?v=1`, headers: { Authorization: 'Bearer made-up' } },
        },
        expect: [{ called: 'query', count: 1 }],
      },
      { 'stateless.mjs': agent },
    ).run();
    expect(trials[0].outcome, trials[0].reason).toBe('passed');
    expect(calls[1]).toMatchObject({
      authorization: 'Bearer made-up',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'query',
      'mcp-param-region': '=?base64?WsO8cmljaA==?=',
    });
  });

  it('does not blame the agent for a server that rejects the spec’s key', async () => {
    const url = await serve((_request, response) => response.writeHead(401).end('Who?'));
    const { trials } = await mcpProject('await connect(servers(env).remote);', {
      services: { remote: { type: 'mcp', url } },
    }).run();
    expect(trials[0]).toMatchObject({ outcome: 'errored', reason: expect.stringContaining('HTTP 401') });
  });

  it('refuses ${mcp.config} in a spec with no mcp service', async () => {
    const { code, stderr } = await mcpProject('', {}).cli(['run']);
    expect(code).toBe(2);
    expect(stderr).toContain('${mcp.config} lists the services of type "mcp"');
  });
});

it('doubts a task that passed on a tool call whose result was an error', async () => {
  const { run } = mcpProject("return call(await connect(servers(env).shop), 'refuse');", {
    services: { shop },
    tasks: [{ id: 'task', input: 'Go.', expect: [{ called: 'refuse' }] }],
    gate: [{ metric: 'pass^1', atLeast: 0.01 }],
  });
  const { code, report } = await run();
  expect([code, report.diagnostics.map(({ code }) => code)]).toEqual([3, ['calls-refused']]);
});
