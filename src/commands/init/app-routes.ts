// Where a web app may take a message, what to send it there, and what its reply shows about both.

import { readOutput } from '../../agents/output.ts';
import { streamIn } from '../../agents/stream-events.ts';
import type { WebOptions } from '../../agents/web/options.ts';
import type { PresetName } from '../../agents/web/presets/index.ts';
import { listAt, textAt } from '../../agents/web/presets/preset.ts';
import { send, type WebReply } from '../../agents/web/request.ts';
import { header, isEventStream, isPage } from '../../core/headers.ts';
import { atPointer, isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import { namesIn } from '../../core/paths.ts';
import { within } from '../../core/time.ts';
import { connectLocally } from '../../env/sandbox/process-driver.ts';

/** One way to ask. `probes` marks a request that offers the input under every usual name. */
export type Guess = Pick<WebOptions, 'preset' | 'body' | 'form' | 'headers'> & { probes?: true };

export interface Route {
  path: string;
  /** Whether the app says that it has this route. */
  declared?: boolean;
  /** How it is asked, if the app says that too. */
  guess?: Guess;
}

const inputNames = [
  'message',
  'prompt',
  'input',
  'query',
  'question',
  'text',
  'content',
  'user_input',
  'user_message',
  'msg',
];
const answerNames = [
  'answer',
  'reply',
  'response',
  'output',
  'result',
  'final_output',
  'message',
  'content',
  'text',
  'delta',
  'token',
  'data',
];
/** The last word of a path that takes a message, likeliest first. Another route might do anything, and is tried only if it is the only one. */
const routeNames = [
  'chat',
  'completions',
  'ask',
  'agent',
  'assistant',
  'invoke',
  'query',
  'message',
  'run',
  'generate',
  'stream',
];
const usualPaths = [
  '/api/chat',
  '/chat',
  '/v1/chat/completions',
  '/ask',
  '/api/ask',
  '/agent',
  '/api/agent',
  '/invoke',
  '/',
];
const readMs = 60_000;

/** The routes to try, in order. This only reads from the app. */
export async function routesOf(
  origin: string,
  { url, dir }: { url?: string | undefined; dir: string },
): Promise<Route[]> {
  const declared =
    (await a2aRoutes(origin)) ?? (await langgraphRoutes(origin, dir)) ?? (await openApiRoutes(origin)) ?? [];
  const bare = (path: string): string => path.replace(/\/$/, '');
  if (url !== undefined) return [declared.find(({ path }) => bare(path) === bare(url)) ?? { path: url }];
  const rank = ({ path }: Route): number => routeNames.indexOf(bare(path).split('/').at(-1) ?? '');
  const named = declared.filter((route) => rank(route) >= 0).sort((a, b) => rank(a) - rank(b));
  if (named.length > 0) return named;
  return declared.length === 1 ? declared : usualPaths.map((path) => ({ path }));
}

async function readJson(origin: string, path: string, body?: Json): Promise<Json | undefined> {
  const url = new URL(origin + path);
  const socket = await connectLocally(Number(url.port)).catch(() => undefined);
  if (!socket) return undefined;
  const headers = { accept: 'application/json', 'content-type': 'application/json' };
  const sending = await send(
    { method: body ? 'POST' : 'GET', url, headers, body: body ? JSON.stringify(body) : undefined },
    socket,
  );
  const reply = (await within(sending.delivery, readMs))?.value;
  sending.cancel();
  return reply?.type === 'reply' && reply.status === 200 ? parseJson(reply.text) : undefined;
}

async function langgraphRoutes(origin: string, dir: string): Promise<Route[] | undefined> {
  if (!namesIn(dir).includes('langgraph.json')) return undefined;
  const graphs = listAt(await readJson(origin, '/assistants/search', {}), '').map((each) =>
    textAt(each, '/graph_id'),
  );
  const id = graphs.includes('agent') ? 'agent' : graphs.sort()[0];
  if (!id) return undefined;
  return [
    {
      path: '/',
      declared: true,
      guess: { preset: 'langgraph', ...(id !== 'agent' && { body: { assistant_id: id } }) },
    },
  ];
}

async function a2aRoutes(origin: string): Promise<Route[] | undefined> {
  const card =
    (await readJson(origin, '/.well-known/agent-card.json')) ??
    (await readJson(origin, '/.well-known/agent.json'));
  const offered = listAt(card, '/supportedInterfaces').find(
    (each) => textAt(each, '/protocolBinding') === 'JSONRPC',
  );
  const address = textAt(offered ?? card, '/url');
  if (!address || !URL.canParse(address, origin)) return undefined;
  // Only its path: the card may name where the app is deployed.
  return [{ path: new URL(address, origin).pathname, declared: true, guess: { preset: 'a2a' } }];
}

/** The POST routes that an app describes, as FastAPI does. */
async function openApiRoutes(origin: string): Promise<Route[] | undefined> {
  const document = await readJson(origin, '/openapi.json');
  const paths = atPointer(document, '/paths');
  if (!isObject(paths)) return undefined;
  return Object.entries(paths).flatMap(([path, methods]): Route[] => {
    if (!path.startsWith('/') || path.includes('{') || !atPointer(methods, '/post')) return [];
    const content = atPointer(methods, '/post/requestBody/content');
    const [type = '', media] = (isObject(content) && Object.entries(content)[0]) || [];
    const reference = textAt(media, '/schema/$ref');
    const fields = fieldsFor(
      reference ? atPointer(document, reference.slice(1)) : atPointer(media, '/schema'),
    );
    const asForm = {
      form: fields,
      ...(type.startsWith('multipart') && { headers: { 'content-type': type } }),
    };
    return [{ path, declared: true, guess: fields && (type.includes('json') ? { body: fields } : asForm) }];
  });
}

/** A request that fits the schema of an object, if a text in it is for the input. A session gets the trial's id. */
function fieldsFor(schema: Json | undefined): JsonObject | undefined {
  const properties = atPointer(schema, '/properties');
  if (!isObject(properties) || 'messages' in properties) return undefined;
  const isId = (name: string): boolean => /(session|thread|conversation|chat|user)_?id$/i.test(name);
  const texts = Object.keys(properties).filter((name) =>
    JSON.stringify(properties[name]).includes('"type":"string"'),
  );
  const required = listAt(schema, '/required');
  const field =
    inputNames.find((name) => texts.includes(name)) ??
    texts.find((name) => required.includes(name) && !isId(name));
  if (!field) return undefined;
  return {
    [field]: '${input}',
    ...Object.fromEntries(texts.filter(isId).map((name) => [name, '${trial.id}'])),
  };
}

/** Each name's copy of the input ends in a mark of its own, so what reaches the model shows which one the app reads. */
const markOf = (name: string): string => ` [${[...inputNames, 'messages'].indexOf(name) + 1}]`;

export function guessesFor({ guess }: Route): Guess[] {
  if (guess) return [guess];
  const fields = Object.fromEntries(inputNames.map((name) => [name, `\${input}${markOf(name)}`]));
  const text = `\${input}${markOf('messages')}`;
  const id = '${trial.id}';
  const messages = [{ id, role: 'user', content: text, parts: [{ type: 'text', text }] }];
  return [
    { probes: true, body: { ...fields, messages } },
    // For an app that refuses fields which it does not know, or wants more.
    ...(['vercel-ai', 'ag-ui'] as const).map((preset) => ({ preset })),
    { preset: 'openai-chat', body: { model: 'default' } },
    { probes: true, form: fields },
  ];
}

/** The keys for the spec, given a request that the app took. `sent` are the bodies of its calls. Undefined if the reply is no answer. */
export function settingsFor(
  { probes, ...guess }: Guess,
  reply: WebReply,
  sent: readonly string[],
): { settings: JsonObject; answer?: string } | undefined {
  if (guess.preset) return { settings: guess as JsonObject };
  if (isPage(reply.headers)) return undefined;
  const contentType = header(reply.headers, 'content-type');
  const read = [...inputNames, 'messages'].filter((name) =>
    [...sent, reply.text].some((text) => text.includes(markOf(name))),
  );
  const protocol = probes && (read.length === 0 || read.includes('messages')) ? protocolOf(reply) : undefined;
  const reading = protocol ? { preset: protocol } : readingOf(reply);
  const framing = 'preset' in reading && reading.preset === 'ndjson' ? 'application/x-ndjson' : contentType;
  const result = readOutput(reply.text, 'output' in reading ? reading.output : undefined, 'sent', framing);
  if (result.ending !== 'answered') return undefined;

  const names = read.length > 0 ? read : inputNames;
  const fields = Object.fromEntries(
    names.map((name) => [name, name === 'messages' ? '${messages}' : '${input}']),
  );
  const request = probes ? { [guess.form ? 'form' : 'body']: fields } : guess;
  return { settings: { ...(!protocol && request), ...reading } as JsonObject, answer: result.answer };
}

function protocolOf({ headers, text }: WebReply): PresetName | undefined {
  if (header(headers, 'x-vercel-ai-ui-message-stream')) return 'vercel-ai';
  if (/"type": ?"RUN_STARTED"/.test(text)) return 'ag-ui';
  const first = parseJson(text) ?? streamIn(text, header(headers, 'content-type'))?.events[0]?.data;
  return atPointer(first, '/choices') ? 'openai-chat' : undefined;
}

/** Where the answer is, in a reply that follows no protocol. */
function readingOf({ headers, text }: WebReply): { preset?: 'ndjson'; output?: { answer: string } } {
  const contentType = header(headers, 'content-type');
  const stream = streamIn(text, contentType);
  // The usual fields of events are read with no pointer.
  if (isEventStream(headers) && readOutput(text, undefined, 'sent', contentType).ending === 'answered')
    return {};
  if (stream && stream.otherLines.length > 0) return {};
  const values = stream ? stream.events.map(({ data }) => data).reverse() : [parseJson(text)];
  const answer = values.map(answerPointer).find(Boolean);
  return { ...(stream && !stream.declared && { preset: 'ndjson' }), ...(answer && { output: { answer } }) };
}

/** The pointer to a text under a usual name, or else to the only text with several words. */
function answerPointer(value: Json | undefined): string | undefined {
  if (!isObject(value)) return undefined;
  for (const name of answerNames) {
    const inner = typeof value[name] === 'string' ? '' : answerPointer(value[name]);
    if (inner !== undefined) return `/${name}${inner}`;
  }
  const [only, another] = Object.keys(value).filter(
    (name) => /^\w+$/.test(name) && /\S\s+\S/.test(textAt(value, `/${name}`)),
  );
  return only && !another ? `/${only}` : undefined;
}
