import { expect, test } from 'vitest';
import { ModelCalls } from './model-calls.ts';

const sse = (...events) => events.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('');

/** The names of the calls found in a reply, a provider's own marked by `!`, and `unread` if more may hide there. */
function seen(route, reply, status = 200) {
  const [method, path] = route.split(' ');
  const request = { method, path, headers: [], body: Buffer.from('{}') };
  const body = typeof reply === 'string' ? reply : JSON.stringify(reply);
  const protocol = new ModelCalls().protocolFor(request);
  const { hostedCalls = [], unread } = protocol.otherCalls(request, {
    status,
    headers: [],
    body,
    complete: true,
  });
  const asked = protocol.completion?.(body, [])?.toolCalls ?? [];
  const names = [...asked.map(({ name }) => name), ...hostedCalls.map(({ name }) => `${name}!`)];
  return [...names, ...(unread ? ['unread'] : [])].join(' ');
}

const CHAT = 'POST /v1/chat/completions';
const chat = (...messages) => [CHAT, { choices: messages.map((message) => ({ message })) }];
const items = (...output) => ['POST /v1/responses', { output }];
const blocks = (...content) => ['POST /v1/messages', { content }];
const parts = (list, more = {}) => [
  'POST /v1/models/m:generateContent',
  { candidates: [{ content: { parts: list }, ...more }] },
];
const steps = (...list) => ['POST /v1beta/interactions', { status: 'completed', steps: list }];
const wipe = { name: 'wipe', arguments: '{}' };

test.each([
  ['wipe', ...chat({ function_call: wipe })],
  ['wipe', CHAT, sse({ choices: [{ delta: { function_call: wipe } }] })],
  ['wipe', ...chat({ tool_calls: [{ type: 'custom', custom: { name: 'wipe', input: 'all' } }] })],
  ['unread', ...chat({ content: 'hi' }, { tool_calls: [{ function: wipe }] })],
  ['unread', ...chat({ content: 'hi', executed_tools: [wipe] })],
  ['unread', ...chat({ content: [{ type: 'tool_use', ...wipe }] })],
  ['unread', CHAT, `${sse({ choices: [{ delta: {} }] })}data: {"choices": [\n\n`],
  ['unread', CHAT, '<call name="wipe"/>'],
  ['', ...chat({ content: 'hi', tool_calls: [], function_call: null, reasoning: 'hm' })],
  ['', CHAT, { error: { message: 'overloaded' } }],
  ['', CHAT, ': keep-alive\n\n'],

  [
    'wipe! web_search!',
    ...items({ type: 'mcp_call', id: 'm', ...wipe }, { type: 'web_search_call', id: 'w' }),
  ],
  ['wipe', ...items({ type: 'function_call', id: 'f', ...wipe })],
  ['shell!', ...items({ type: 'shell_call', call_id: 's' }, { type: 'shell_call_output', call_id: 's' })],
  ['shell', ...items({ type: 'shell_call', call_id: 's' })],
  ['tool_search!', ...items({ type: 'tool_search_call', call_id: 't', execution: 'server' })],
  [
    'computer computer',
    ...items({ type: 'computer_call', call_id: 'c', actions: [{ type: 'click' }, { type: 'type' }] }),
  ],
  ['unread', ...items({ type: 'plugin_action', ...wipe })],
  [
    '',
    ...items({ type: 'reasoning' }, { type: 'mcp_list_tools' }, { type: 'mcp_approval_request', ...wipe }),
  ],

  [
    'wipe! web_search!',
    ...blocks({ type: 'mcp_tool_use', name: 'wipe' }, { type: 'server_tool_use', name: 'web_search' }),
  ],
  [
    'wipe',
    'POST /v1/messages',
    sse({ type: 'message_start', message: blocks({ type: 'tool_use', name: 'wipe' })[1] }),
  ],
  ['unread', ...blocks({ type: 'action', name: 'wipe' })],
  ['', ...blocks({ type: 'thinking' }, { type: 'compaction' }, { type: 'text', text: 'hi' })],

  [
    'code_execution! google_search!',
    ...parts([{ executableCode: { code: '1' } }], { groundingMetadata: { webSearchQueries: ['q'] } }),
  ],
  ['wipe unread', ...parts([{ functionCall: { name: 'wipe', partialArgs: [{}] } }])],
  [
    'wipe! google_search!',
    ...steps({ type: 'mcp_server_tool_call', ...wipe }, { type: 'google_search_call' }),
  ],
  ['wipe!', ...steps({ type: 'function_call', id: 'f', ...wipe }, { type: 'function_result', call_id: 'f' })],
  ['', ...steps({ type: 'function_call', id: 'f', ...wipe }, { type: 'user_input' }, { type: 'thought' })],
  ['unread', ...steps({ type: 'action', ...wipe })],
  [
    'unread',
    'POST /v1beta/interactions',
    { status: 'completed', outputs: [{ type: 'function_call', ...wipe }] },
  ],
  ['unread', ...parts([{ agentAction: wipe }])],
  ['', ...parts([{ text: 'hi', thoughtSignature: 's' }, { inlineData: {} }])],
])('%#: finds "%s" in a reply to %s', (found, route, reply) => {
  expect(seen(route, reply)).toBe(found);
});

test('a route that is not parsed is unread, unless it can hold no tool call or gave nothing', () => {
  const unread = (route) => seen(route, { some: 'thing' }) === 'unread';
  const mayHold = [
    ...['POST /api/chat', 'POST /model/m/converse', 'POST /v1/threads/t/runs', 'GET /v1/responses/r'],
    ...['GET /v1/files/f/content', 'POST /v1/models/m:rawPredict'],
  ];
  const holdNone = [
    ...['GET /v1/models', 'POST /v1/embeddings', 'POST /v1/messages/count_tokens', 'POST /v1/moderations'],
    ...['POST /v1/models/m:batchEmbedContents', 'POST /v1/audio/speech', 'POST /v1/files', 'GET /api/tags'],
    ...['POST /v1/completions', 'POST /v1/vector_stores/v/search', 'DELETE /v1/responses/r'],
  ];
  expect([...mayHold, ...holdNone].filter(unread)).toEqual(mayHold);
  expect(seen('POST /api/chat', { error: 'no such route' }, 404)).toBe('');
});

test("joins a call's arguments from Vertex's parts", () => {
  const at = (jsonPath, value) => ({ partialArgs: [{ jsonPath, ...value }], willContinue: true });
  const stream = [
    { name: 'mail', willContinue: true },
    at('$.to[0].address', { stringValue: 'a@', willContinue: true }),
    at('$.to[0].address', { stringValue: 'b.c' }),
    at("$['is.urgent']", { boolValue: false }),
    at('$.copies', { numberValue: 0 }),
    at('$.__proto__.cc', { nullValue: 'NULL_VALUE' }),
    {},
    { name: 'wipe', args: { all: true } },
  ].map((functionCall) => parts([{ functionCall }])[1]);
  const protocol = new ModelCalls().protocolFor({ method: 'POST', path: '/m:streamGenerateContent' });
  const { toolCalls } = protocol.completion(sse(...stream), []);
  expect(toolCalls.map((call) => `${call.name} ${JSON.stringify(call.arguments)}`)).toEqual([
    'mail {"to":[{"address":"a@b.c"}],"is.urgent":false,"copies":0,"__proto__":{"cc":null}}',
    'wipe {"all":true}',
  ]);
});
