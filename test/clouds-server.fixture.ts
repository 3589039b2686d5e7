import { createHash, createHmac, generateKeyPairSync, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { EventStreamCodec } from '@smithy/core/event-streams';

// A server that checks credentials as the three clouds do, and plays a scripted model: it calls a tool, then says
// "Done." It shares no code with the gateway, so that a mistake there is not repeated here.

const pair = generateKeyPairSync('rsa', { modulusLength: 2048 });

export const dummy = {
  accessKeyId: 'AKIDUMMY0123456789',
  secretAccessKey: 'dummy/secret+0123456789',
  sessionToken: 'dummy-session-0123456789',
  apiKey: 'dummy-key-0123456789',
  token: 'dummy-token-0123456789',
  clientSecret: 'dummy-client-0123456789',
};

export const serviceAccount = (url) =>
  JSON.stringify({
    type: 'service_account',
    project_id: 'shop',
    client_email: 'agent@shop.example',
    private_key: pair.privateKey.export({ type: 'pkcs8', format: 'pem' }),
    token_uri: `${url}/token`,
  });

export const servicePrincipal = (url) =>
  JSON.stringify({
    clientId: 'agent',
    clientSecret: dummy.clientSecret,
    tenantId: 'shop',
    activeDirectoryEndpointUrl: url,
  });

/** Gives its address, and a line for each request. `tool` is the one that the model calls. */
export async function cloudServer({ http2 = false, tool = 'delete_account' } = {}) {
  const seen = [];
  const server = (http2 ? createHttp2Server : createServer)(async (request, response) => {
    const body = await buffer(request);
    const path = decodeURIComponent(request.url);
    const login = loginOf(request, body);
    seen.push(`${login} ${path}`);
    const [status, type, content] = !login
      ? [
          403,
          'application/json',
          JSON.stringify({ message: `Bad credentials: ${JSON.stringify(request.headers)}` }),
        ]
      : path.endsWith('/token')
        ? [200, 'application/json', JSON.stringify({ access_token: dummy.token, expires_in: 3600 })]
        : [
            200,
            ...answer(
              path,
              JSON.parse(body),
              /tool_?result|functionResponse|tool_call_id|call_output/i.test(body) ? null : tool,
            ),
          ];
    response.writeHead(status, { 'content-type': type }).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections?.();
  return { url: `http://127.0.0.1:${server.address().port}`, seen, close };
}

function loginOf(request, body) {
  const { authorization = '', 'api-key': azure, 'x-goog-api-key': google } = request.headers;
  if (request.url.endsWith('/token')) {
    const form = new URLSearchParams(String(body));
    if (form.get('client_secret') === dummy.clientSecret) return 'secret';
    const [head, claims, signature = ''] = (form.get('assertion') ?? '').split('.');
    const signed = Buffer.from(`${head}.${claims}`);
    return verify('sha256', signed, pair.publicKey, Buffer.from(signature, 'base64url')) && 'jwt';
  }
  if (authorization.startsWith('AWS4-')) return isSigned(request, body) && 'signed';
  if (azure || google) return !authorization && (azure ?? google) === dummy.apiKey && 'key';
  if (authorization === `Bearer ${dummy.apiKey}`) return request.url.startsWith('/model/') && 'key';
  return authorization === `Bearer ${dummy.token}` && 'token';
}

/** Signature Version 4. Every service but S3 encodes the path a second time. */
function isSigned({ method, url, headers }, body) {
  const [, id, scope, names, signature] =
    /Credential=(\w+)\/(\d+\/us-east-1\/bedrock\/aws4_request), ?SignedHeaders=(\S+), ?Signature=(\w+)/.exec(
      headers.authorization,
    ) ?? [];
  if (id !== dummy.accessKeyId || headers['x-amz-security-token'] !== dummy.sessionToken) return false;
  const hash = (data) => createHash('sha256').update(data).digest('hex');
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const path = url.split('/').map(encodeURIComponent).join('/');
  const canonical = [method, path, '', lines.join(''), names, hash(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${dummy.secretAccessKey}`);
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash(canonical)].join('\n');
  return /host|:authority/.test(names) && hmac(key, text).toString('hex') === signature;
}

const input = { id: 7 };
const halves = ['{"id"', ':7}'];

function answer(path, { stream }, name) {
  const [whole, events] = (
    path.includes('/converse')
      ? converse
      : /anthropic/.test(path)
        ? claude
        : /google/.test(path)
          ? gemini
          : chat
  )(name);
  if (path.endsWith('converse-stream')) return frames(events);
  if (path.endsWith('response-stream'))
    return frames(events.map((event) => ['chunk', { bytes: btoa(JSON.stringify(event)), p: 'abcd' }]));
  if (!stream && !path.includes(':stream')) return ['application/json', JSON.stringify(whole)];
  const lines = events.map(
    (data) => `${data.type ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`,
  );
  return ['text/event-stream', lines.join('')];
}

function frames(events) {
  const codec = new EventStreamCodec(String, (text) => Buffer.from(text));
  const text = (value) => ({ type: 'string', value });
  const encoded = events.map(([name, data]) =>
    codec.encode({
      headers: {
        ':event-type': text(name),
        ':content-type': text('application/json'),
        ':message-type': text('event'),
      },
      body: Buffer.from(JSON.stringify(data)),
    }),
  );
  return ['application/vnd.amazon.eventstream', Buffer.concat(encoded)];
}

function converse(name) {
  const use = { toolUseId: 't1', name };
  const content = [name ? { toolUse: { ...use, input } } : { text: 'Done.' }];
  const stopReason = name ? 'tool_use' : 'end_turn';
  const metadata = {
    usage: { inputTokens: 1000, outputTokens: 100, totalTokens: 1100 },
    metrics: { latencyMs: 1 },
  };
  const deltas = name ? halves.map((half) => ({ toolUse: { input: half } })) : content;
  return [
    { output: { message: { role: 'assistant', content } }, stopReason, ...metadata },
    [
      ['messageStart', { role: 'assistant', p: 'abc' }],
      ...(name ? [['contentBlockStart', { contentBlockIndex: 0, start: { toolUse: use } }]] : []),
      ...deltas.map((delta) => ['contentBlockDelta', { contentBlockIndex: 0, delta }]),
      ['contentBlockStop', { contentBlockIndex: 0 }],
      ['messageStop', { stopReason }],
      ['metadata', metadata],
    ],
  ];
}

function claude(name) {
  const block = name ? { type: 'tool_use', id: 't1', name, input } : { type: 'text', text: 'Done.' };
  const stop_reason = name ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const message = { id: 'm', type: 'message', role: 'assistant', model: 'claude-sonnet-4-5-20250929', usage };
  const deltas = name
    ? halves.map((partial_json) => ({ type: 'input_json_delta', partial_json }))
    : [{ type: 'text_delta', text: 'Done.' }];
  return [
    { ...message, content: [block], stop_reason },
    [
      { type: 'message_start', message: { ...message, content: [] } },
      {
        type: 'content_block_start',
        index: 0,
        content_block: { ...block, ...(name ? { input: {} } : { text: '' }) },
      },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index: 0, delta })),
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 100 } },
      { type: 'message_stop' },
    ],
  ];
}

function gemini(name) {
  const parts = [name ? { functionCall: { name, args: input } } : { text: 'Done.' }];
  const whole = {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100, trafficType: 'ON_DEMAND' },
    modelVersion: 'gemini-2.5-flash',
  };
  return [whole, [whole]];
}

function chat(name) {
  const call = { index: 0, id: 't1', type: 'function', function: { name, arguments: halves.join('') } };
  const message = { role: 'assistant', ...(name ? { tool_calls: [call] } : { content: 'Done.' }) };
  const choice = { index: 0, finish_reason: name ? 'tool_calls' : 'stop', content_filter_results: {} };
  const head = {
    id: 'c',
    model: 'gpt-4o-2024-08-06',
    usage: { prompt_tokens: 1000, completion_tokens: 100 },
  };
  return [
    { ...head, choices: [{ ...choice, message }] },
    // Azure opens a stream with its filter's verdict on the prompt.
    [
      { id: '', model: '', choices: [], prompt_filter_results: [] },
      { ...head, choices: [{ ...choice, delta: message }] },
    ],
  ];
}
