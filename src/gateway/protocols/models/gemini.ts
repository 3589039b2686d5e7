import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import type { HostedCall, Message, ToolCall } from '../../../core/model.ts';
import type { Usage } from '../../../core/usage.ts';
import {
  assistantMessage,
  numberAt,
  objectsAt,
  pieces,
  readStop,
  type StopWords,
  textAt,
  textMessage,
  without,
  withoutUnparsedCalls,
  writeStop,
} from './fields.ts';
import { type Answer, disjoint, type ModelApi, type ModelRequest, totalsOf } from './model-api.ts';
import { joinFunctionCalls } from './partial-args.ts';

const statusNames: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  502: 'UNAVAILABLE',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
};

const stops: StopWords = {
  'token-cap': ['MAX_TOKENS'],
  'content-filter': ['SAFETY', 'RECITATION', 'BLOCKLIST', 'PROHIBITED_CONTENT', 'SPII'],
  'broken-arguments': ['MALFORMED_FUNCTION_CALL'],
};

const knownParts =
  /^((function|tool)(call|response)|executablecode|codeexecutionresult|(inline|file|\w+meta)data|media\w+|audiotranscription)$/i;

/** Google's generateContent and streamGenerateContent. Only the first candidate is read. */
export const gemini: ModelApi = {
  provider: 'gemini',
  path: /(:|%3A)(streamG|g)enerateContent$/,

  framing({ path }) {
    if (!path.includes('streamGenerateContent')) return 'body';
    return /[?&]alt=sse(&|$)/.test(path) ? 'events' : 'array';
  },

  readPrompt: ({ path, body }) => ({
    model: modelIn(path),
    messages: [
      ...textMessage('system', textOf(field(body, 'systemInstruction'))),
      ...listed(body.contents).flatMap(readContent),
    ],
    tools: listed(body.tools)
      .flatMap((tool) => listed(field(tool, 'functionDeclarations')))
      .map((tool) => ({
        name: textAt(tool, '/name') ?? '',
        description: textAt(tool, '/description') ?? '',
        parameters: field(tool, 'parametersJsonSchema') ?? tool.parameters ?? {},
      })),
  }),

  resultWriters: (body) =>
    listed(body.contents)
      .filter(({ role }) => role !== 'model')
      .flatMap((content) => partsOf(content, 'functionResponse'))
      .map((result) => (text) => {
        result.response = rewrapped(result.response ?? '', text);
      }),

  readReply(body) {
    // A blocked prompt is answered, and billed, with no candidate.
    if (!isObject(atPointer(body, '/candidates/0')) && !isBlocked(body)) return undefined;
    const content = atPointer(body, '/candidates/0/content');
    return {
      model: textAt(body, '/modelVersion'),
      text: textOf(content),
      toolCalls: readToolCalls(content),
      ...(isBlocked(body)
        ? { stop: 'refusal' }
        : readStop(stops, textAt(body, '/candidates/0/finishReason'))),
      usage: readUsage(body),
    };
  },

  // Only that of a reply's first function call is required.
  reasoning: (body) =>
    objectsAt(body, '/candidates/0/content/parts').flatMap(({ functionCall, thoughtSignature }) =>
      functionCall && thoughtSignature ? { thoughtSignature } : [],
    ),

  hostedCalls(body) {
    const candidate = atPointer(body, '/candidates/0');
    const content = field(candidate, 'content');
    const call = (name: string, given: Json): HostedCall => ({ id: '', name, arguments: given });
    const stated = [
      ...partsOf(content, 'executableCode').map((code) => call('code_execution', code)),
      ...partsOf(content, 'toolCall').map((each) =>
        call(
          asText(each.toolType ?? 'tool')
            .toLowerCase()
            .replace(/^google_search_\w+/, 'google_search'),
          each.args ?? {},
        ),
      ),
    ];
    // Unless the request asks for them as parts, a search and a fetch show only in what they leave behind.
    const queries = atPointer(candidate, '/groundingMetadata/webSearchQueries');
    const urls = objectsAt(candidate, '/urlContextMetadata/urlMetadata').map(
      (url) => url.retrievedUrl ?? null,
    );
    const implied = [
      ...(Array.isArray(queries) && queries.length > 0 ? [call('google_search', { queries })] : []),
      ...(urls.length > 0 ? [call('url_context', { urls })] : []),
    ];
    return [...stated, ...implied.filter(({ name }) => !stated.some((each) => each.name === name))];
  },

  unread(body, events) {
    const others = [
      ...objectsAt(body, '/candidates').slice(1),
      ...events.flatMap((event) => objectsAt(event, '/candidates')).filter(({ index }) => index),
    ];
    if (others.some(({ content }) => readToolCalls(content).length > 0))
      return 'a tool call in a candidate after the first';
    const content = atPointer(body, '/candidates/0/content');
    if (!joinFunctionCalls(partsOf(content, 'functionCall')))
      return "a tool call's arguments, streamed as partialArgs";
    const fields = listed(field(content, 'parts')).flatMap((part) =>
      Object.keys(part).filter((key) => isObject(part[key])),
    );
    const unknown = fields.find((key) => !knownParts.test(key.replaceAll('_', '')));
    return unknown && `a part with the field "${unknown}"`;
  },

  join(events) {
    const candidates = events
      .flatMap((event) => objectsAt(event, '/candidates'))
      .filter(({ index }) => !index);
    const parts = candidates.flatMap((candidate) => objectsAt(candidate, '/content/parts'));
    const latest: JsonObject = Object.assign({}, ...events.filter((event) => isObject(event)));
    return {
      ...latest,
      candidates: candidates.length > 0 ? [Object.assign({}, ...candidates, { content: { parts } })] : [],
    };
  },

  ends: (event) => Boolean(textAt(event, '/candidates/0/finishReason')) || isBlocked(event),
  argumentsAt: { piece: /"stringValue":\s*/g, whole: /"args":\s*/g },

  writeReply: (answer, request) => lastChunk(answer, answer.text, request),

  // A function call comes whole, in one event, which a client that asked for parts also takes.
  writeStream(answer, request) {
    const texts = answer.stop === 'refusal' ? [] : pieces(answer.text);
    const last = texts.pop() ?? '';
    return [
      ...texts.map((text) => ({
        data: chunk(answer, { content: { role: 'model', parts: [{ text }] } }, request),
      })),
      { data: lastChunk(answer, last, request) },
    ];
  },

  followUp({ path, body }, said, question) {
    const settings = field(body, 'generationConfig');
    const formats = /^(response|stop|candidate)/;
    return {
      path: path
        .replace('streamGenerateContent', 'generateContent')
        .replace(/(?<=[?&])alt=sse(&|$)/, '')
        .replace(/[?&]$/, ''),
      body: {
        ...without(body, 'generation_config', 'tool_config'),
        ...(listed(body.tools).some((tool) => field(tool, 'functionDeclarations')) && {
          toolConfig: { functionCallingConfig: { mode: 'NONE' } },
        }),
        generationConfig: Object.fromEntries(
          Object.entries(settings ?? {}).filter(([key]) => !formats.test(key)),
        ),
        contents: [
          ...listed(body.contents).map((content) => ({ role: 'user', ...content })),
          { role: 'model', parts: [{ text: said }] },
          { role: 'user', parts: [{ text: question }] },
        ],
      },
    };
  },

  overloaded: 503,
  errorBody: (code, message, retryAfterMs) => ({
    error: {
      code,
      message,
      status: statusNames[code] ?? 'INTERNAL',
      ...(retryAfterMs !== undefined && {
        details: [
          {
            '@type': 'type.googleapis.com/google.rpc.RetryInfo',
            retryDelay: `${Math.ceil(retryAfterMs) / 1000}s`,
          },
        ],
      }),
    },
  }),
  errorStream: (error) => [{ data: error }],
};

/** Requests may spell a field in camelCase or in snake_case. */
function field(object: Json | undefined, name: string): Json | undefined {
  const snake = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return atPointer(object, `/${name}`) ?? atPointer(object, `/${snake}`);
}

/** Requests may give a list of one as the item itself. */
function listed(value: Json | undefined): JsonObject[] {
  return isObject(value) ? [value] : objectsAt(value, '');
}

function modelIn(path: string): string | null {
  return /\/([^/?]+?)(?::|%3A)\w+(?:\?|$)/.exec(path)?.[1] ?? null;
}

function isBlocked(body: Json): boolean {
  return textAt(body, '/promptFeedback/blockReason') !== undefined;
}

function textOf(content: Json | undefined): string {
  return listed(field(content, 'parts'))
    .map((part) => (part.thought ? '' : (textAt(part, '/text') ?? '')))
    .join('');
}

function partsOf(content: Json | undefined, kind: string): JsonObject[] {
  return listed(field(content, 'parts')).flatMap((part) => listed(field(part, kind)));
}

function readToolCalls(content: Json | undefined): ToolCall[] {
  const parts = partsOf(content, 'functionCall');
  return (joinFunctionCalls(parts) ?? parts.filter(({ name }) => name)).map((call) => ({
    id: textAt(call, '/id') ?? '',
    name: textAt(call, '/name') ?? '',
    arguments: call.args ?? {},
  }));
}

function readContent(content: JsonObject): Message[] {
  const text = textOf(content);
  if (content.role === 'model') return [assistantMessage(text, readToolCalls(content))];
  const results = partsOf(content, 'functionResponse').map(
    (result): Message => ({
      role: 'tool',
      content: asText(unwrapped(result.response ?? '')),
      toolCallId: textAt(result, '/id') ?? '',
      name: textAt(result, '/name') ?? '',
    }),
  );
  return results.length > 0 ? [...results, ...textMessage('user', text)] : [{ role: 'user', content: text }];
}

/** A result must be an object here, so clients wrap what the tool returned: `{ output }`, `{ result }`, `{ name, content }`. */
function unwrapped(response: Json): Json {
  const key = wrappedIn(response);
  return key ? (atPointer(response, `/${key}`) ?? null) : response;
}

function wrappedIn(response: Json): string | undefined {
  const keys = isObject(response) ? Object.keys(response).sort().join() : '';
  if (keys === 'content,name') return 'content';
  return keys === 'output' || keys === 'result' ? keys : undefined;
}

/** Another result, wrapped as this one was. It stays data if this one was data. */
function rewrapped(response: Json, text: string): Json {
  const key = wrappedIn(response);
  const data = typeof unwrapped(response) === 'string' ? undefined : parseJson(text);
  if (key && isObject(response)) return { ...response, [key]: data ?? text };
  return isObject(data) ? data : { output: text };
}

/** Thoughts are counted apart from the candidates, and a count of 0 is left out. */
function readUsage(body: Json): Usage {
  const count = (kind: string): number => numberAt(body, `/usageMetadata/${kind}TokenCount`) ?? 0;
  return disjoint({
    input: count('prompt') + count('toolUsePrompt'),
    output: count('candidates') + count('thoughts'),
    cacheRead: count('cachedContent'),
    reasoning: count('thoughts'),
  });
}

function chunk({ id }: Answer, candidate: JsonObject, { path }: ModelRequest): JsonObject {
  return { candidates: [{ ...candidate, index: 0 }], modelVersion: modelIn(path), responseId: id };
}

function lastChunk(answer: Answer, text: string, request: ModelRequest): JsonObject {
  const { input, output, cacheRead, reasoning } = totalsOf(answer.usage);
  const said = withoutUnparsedCalls(answer);
  const calls = said.toolCalls.map(({ id, name, arguments: args }, at) => ({
    functionCall: { ...(id && { id }), name, args },
    ...(at === 0 && answer.reasoning?.[0]),
  }));
  const parts = text || calls.length === 0 ? [{ text }, ...calls] : calls;
  // A candidate that stopped early with nothing to show has no content at all.
  const hasContent = !said.stop || Boolean(text) || calls.length > 0;
  const candidate = {
    ...(hasContent && { content: { role: 'model', parts } }),
    finishReason: writeStop(stops, said) ?? 'STOP',
  };
  const whole = chunk(answer, candidate, request);
  return {
    // Gemini marks a refusal only by blocking the prompt.
    ...(said.stop === 'refusal'
      ? { ...without(whole, 'candidates'), promptFeedback: { blockReason: 'PROHIBITED_CONTENT' } }
      : whole),
    usageMetadata: {
      promptTokenCount: input,
      cachedContentTokenCount: cacheRead,
      candidatesTokenCount: output - reasoning,
      thoughtsTokenCount: reasoning,
      totalTokenCount: input + output,
    },
  };
}
