import { asText, atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Charge, Completion, Message, ToolCall } from '../../../core/model.ts';
import { totalUsage, type Usage, unknownUsage } from '../../../core/usage.ts';
import {
  assistantMessage,
  contentAt,
  numberAt,
  objectsAt,
  pieces,
  readStop,
  type StopWords,
  textAt,
  textMessage,
  toolArguments,
  without,
  withParsedArguments,
  withToolNames,
  writeContent,
  writeStop,
} from './fields.ts';
import {
  type Answer,
  disjoint,
  type ModelApi,
  type ModelRequest,
  type ServerEvent,
  type Turn,
  totalsOf,
} from './model-api.ts';

const errorTypes: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

/** The model's own refusal and a classifier's have one word. */
const stops: StopWords = {
  'token-cap': ['max_tokens', 'model_context_window_exceeded'],
  refusal: ['refusal'],
  'content-filter': ['refusal'],
};

const knownBlocks =
  /^(text|(redacted_)?thinking|image|document|search_result|container_upload|compaction|fallback|mcp_tool_listing|(\w+_)?tool_(use|result))$/;

/** Anthropic's Messages. */
export const anthropic: ModelApi = {
  provider: 'anthropic',
  // OpenAI's threads have messages too.
  path: /(?<!\/threads\/[^/]+)\/messages\/?$/,
  framing: ({ body }) => (body.stream === true ? 'events' : 'body'),

  readPrompt(request, earlier) {
    const body = request.body.thread ? withThread(request.body, earlier()) : request.body;
    return {
      model: textAt(body, '/model') ?? null,
      messages: withToolNames([
        ...textMessage('system', contentAt(body, '/system')),
        ...objectsAt(body, '/messages').flatMap(readMessage),
      ]),
      tools: objectsAt(body, '/tools').map((tool) => ({
        name: textAt(tool, '/name') ?? '',
        description: textAt(tool, '/description') ?? '',
        parameters: tool.input_schema ?? {},
      })),
    };
  },

  resultWriters: (body) =>
    objectsAt(body, '/messages')
      .filter(({ role }) => role !== 'assistant')
      .flatMap((message) => blocksIn(message, 'tool_result'))
      .map((block) => (text) => writeContent(block, 'content', text)),

  readReply(body) {
    if (!Array.isArray(atPointer(body, '/content'))) return undefined;
    return {
      model: textAt(body, '/model'),
      text: contentAt(body, '/content'),
      toolCalls: readToolCalls(body),
      ...readStop(stops, textAt(body, '/stop_reason')),
      ...readBill(body),
    };
  },

  reasoning: (body) =>
    objectsAt(body, '/content').filter(({ type }) =>
      /^((redacted_)?thinking|compaction)$/.test(asText(type ?? '')),
    ),

  hostedCalls: (body) =>
    objectsAt(body, '/content')
      .filter(({ type }) => asText(type ?? '').endsWith('_tool_use'))
      .map((block) => {
        const result = objectsAt(body, '/content').find(({ tool_use_id }) => tool_use_id === block.id);
        return {
          ...readToolCall(block),
          result: result && (contentAt(result, '/content') || asText(result.content ?? '')),
        };
      }),

  unread(body) {
    const types = objectsAt(body, '/content').map((block) => textAt(block, '/type') ?? 'text');
    const type = types.find((each) => !knownBlocks.test(each));
    return type && `a content block of type "${type}"`;
  },

  join(events) {
    const message = events.map((event) => atPointer(event, '/message')).find((value) => isObject(value));
    if (!isObject(message)) return null;
    // Counts are cumulative, and a later event gives null for one that it does not update.
    // The output's count in the first event is a placeholder.
    const counts = [message, { usage: { output_tokens: 'not yet known' } }, ...events]
      .flatMap((event) => Object.entries(atPointer(event, '/usage') ?? {}))
      .filter(([, count]) => count !== null);
    // A call made by the model's own code comes whole, in the first event.
    const content = [...objectsAt(message, '/content'), ...joinBlocks(events)];
    // After a fallback, the first event still names the model that declined.
    const model =
      content.map((block) => textAt(block, '/to/model')).findLast(Boolean) ?? message.model ?? null;
    const reason = events.map((event) => textAt(event, '/delta/stop_reason')).findLast(Boolean) ?? null;
    return { ...message, model, content, stop_reason: reason, usage: Object.fromEntries(counts) };
  },

  ends: (event) => textAt(event, '/type') === 'message_stop' || Boolean(textAt(event, '/delta/stop_reason')),
  argumentsAt: { piece: /"partial_json":\s*/g, whole: /"input":\s*/g },

  parsesArguments: true,

  writeReply: (answer, request) => ({
    ...envelope(answer, request),
    content: blocksOf(withParsedArguments(answer)),
    stop_reason: stopReason(answer),
    usage: writeUsage(answer.usage),
  }),

  writeStream: (answer, request) => [
    event('message_start', { message: envelope(answer, request) }),
    ...blocksOf(answer).flatMap(blockEvents),
    event('message_delta', {
      delta: { stop_reason: stopReason(answer), stop_sequence: null },
      usage: writeUsage(answer.usage),
    }),
    event('message_stop', {}),
  ],

  followUp: ({ path, body }, said, question) => ({
    path,
    body: {
      ...without(body, 'output_config', 'output_format', 'stop_sequences'),
      ...(objectsAt(body, '/tools').length > 0 && { tool_choice: { type: 'none' } }),
      stream: false,
      messages: [
        ...objectsAt(body, '/messages'),
        { role: 'assistant', content: said },
        { role: 'user', content: question },
      ],
    },
  }),

  overloaded: 529,
  errorBody: (status, message) => ({
    type: 'error',
    error: { type: errorTypes[status] ?? 'api_error', message },
    request_id: null,
  }),
  errorStream: (error, request) => [
    event('message_start', { message: envelope({ id: 'msg_failed', usage: unknownUsage }, request) }),
    { event: 'error', data: error },
  ],
};

/** A request that continues a thread sends only its new messages. The server kept the rest, and the tools. */
function withThread(request: JsonObject, earlier: readonly Turn[]): JsonObject {
  const previous = textAt(request, '/thread/previous_message_id');
  const at = previous ? earlier.findLastIndex(({ reply }) => textAt(reply, '/id') === previous) : -1;
  const turn = earlier[at];
  if (!turn) return request;
  const kept = withThread(turn.request, earlier.slice(0, at));
  const said = { role: 'assistant', content: objectsAt(turn.reply, '/content') };
  const messages = [...objectsAt(kept, '/messages'), said, ...objectsAt(request, '/messages')];
  return { ...kept, ...request, messages };
}

/** Tool results come as blocks of a user's message. */
function readMessage(message: JsonObject): Message[] {
  const content = contentAt(message, '/content');
  if (message.role === 'assistant') return [assistantMessage(content, readToolCalls(message))];
  const results = blocksIn(message, 'tool_result').map(
    (block): Message => ({
      role: 'tool',
      content: contentAt(block, '/content'),
      toolCallId: textAt(block, '/tool_use_id') ?? '',
    }),
  );
  const role = message.role === 'system' ? 'system' : 'user';
  return results.length > 0 ? [...results, ...textMessage(role, content)] : [{ role, content }];
}

function blocksIn(message: Json, type: string): JsonObject[] {
  return objectsAt(message, '/content').filter((block) => block.type === type);
}

function readToolCalls(message: Json): ToolCall[] {
  return blocksIn(message, 'tool_use').map(readToolCall);
}

function readToolCall(block: JsonObject): ToolCall {
  return {
    id: textAt(block, '/id') ?? '',
    name: textAt(block, '/name') ?? '',
    arguments: toolArguments(block.input),
  };
}

function joinBlocks(events: readonly Json[]): JsonObject[] {
  const blocks = new Map<Json | undefined, JsonObject>();
  for (const { index, content_block: opened, delta } of events.filter((value) => isObject(value))) {
    if (isObject(opened)) blocks.set(index, { ...opened });
    const block = blocks.get(index);
    const json = textAt(delta, '/partial_json');
    for (const field of ['text', 'thinking', 'signature', 'content']) {
      const piece = textAt(delta, `/${field}`);
      if (block && piece) block[field] = (textAt(block, `/${field}`) ?? '') + piece;
    }
    if (block && json) block.input = (textAt(block, '/input') ?? '') + json;
  }
  return [...blocks.values()];
}

/** The counts at the top leave out a compaction, an advisor, and a model that declined before a fallback answered. */
function readBill(body: Json): Pick<Completion, 'usage' | 'charges'> {
  const iterations = objectsAt(body, '/usage/iterations');
  const fellBack = iterations.some(({ type }) => type === 'fallback_message');
  const others = iterations
    .filter(({ type }) => type !== (fellBack ? 'fallback_message' : 'message'))
    .map((counts) => ({
      ...readCharge(counts),
      // An attempt that was declined before any output is billed for some reasons and not for others.
      ...(counts.type === 'message' && counts.output_tokens === 0 && { uncertain: true }),
    }));
  const top = atPointer(body, '/usage');
  const own = readCharge(top);
  if (others.length === 0) return { usage: own.usage, ...(own.hourCacheTokens && { charges: [own] }) };
  // A call may do nothing but compact.
  const isIdle = numberAt(top, '/input_tokens') === 0 && numberAt(top, '/output_tokens') === 0;
  const charges = isIdle ? others : [own, ...others];
  return { usage: totalUsage(charges.map(({ usage }) => usage)), charges };
}

function readCharge(counts: Json | undefined): Charge {
  const hourCacheTokens = numberAt(counts, '/cache_creation/ephemeral_1h_input_tokens');
  return {
    model: textAt(counts, '/model'),
    usage: readUsage(counts),
    ...(hourCacheTokens && { hourCacheTokens }),
  };
}

/** Unlike the other APIs, this one leaves cached tokens out of the input's count. */
function readUsage(counts: Json | undefined): Usage {
  const at = (field: string): number | undefined => numberAt(counts, `/${field}`);
  const fresh = at('input_tokens');
  const cacheRead = at('cache_read_input_tokens') ?? 0;
  const cacheWrite = at('cache_creation_input_tokens') ?? 0;
  return disjoint({
    input: fresh === undefined ? undefined : fresh + cacheRead + cacheWrite,
    output: at('output_tokens'),
    cacheRead,
    cacheWrite,
    reasoning: at('output_tokens_details/thinking_tokens'),
  });
}

function writeUsage(usage: Usage): JsonObject {
  const { output, cacheRead, cacheWrite, reasoning } = totalsOf(usage);
  return {
    input_tokens: usage.inputTokens ?? 0,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: output,
    output_tokens_details: { thinking_tokens: reasoning },
  };
}

function blocksOf({ text, toolCalls, reasoning = [] }: Answer): JsonObject[] {
  return [
    ...reasoning,
    ...(text ? [{ type: 'text', text }] : []),
    ...toolCalls.map(({ id, name, arguments: input }) => ({ type: 'tool_use', id, name, input })),
  ];
}

function blockEvents(block: JsonObject, index: number): ServerEvent[] {
  const [blank, deltas] = streamedParts(block);
  return [
    event('content_block_start', { index, content_block: { ...block, ...blank } }),
    ...deltas.map((delta) => event('content_block_delta', { index, delta })),
    event('content_block_stop', { index }),
  ];
}

/** The fields of a block that start blank, and the deltas that fill them. */
function streamedParts({
  type,
  text = '',
  input = {},
  thinking = '',
  signature = '',
}: JsonObject): [JsonObject, JsonObject[]] {
  if (type === 'text')
    return [{ text: '' }, pieces(asText(text)).map((piece) => ({ type: 'text_delta', text: piece }))];
  if (type === 'tool_use')
    return [
      { input: {} },
      pieces(asText(input)).map((json) => ({ type: 'input_json_delta', partial_json: json })),
    ];
  if (type !== 'thinking') return [{}, []];
  return [
    { thinking: '', signature: '' },
    [
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    ],
  ];
}

function event(type: string, fields: JsonObject): ServerEvent {
  return { event: type, data: { type, ...fields } };
}

/** A message before any of it is written. */
function envelope({ id, usage }: Pick<Answer, 'id' | 'usage'>, { body }: ModelRequest): JsonObject {
  return {
    id,
    type: 'message',
    role: 'assistant',
    model: body.model ?? 'script',
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: writeUsage({ ...usage, outputTokens: 0, reasoningTokens: 0 }),
  };
}

function stopReason(answer: Answer): string {
  return writeStop(stops, answer) ?? (answer.toolCalls.length > 0 ? 'tool_use' : 'end_turn');
}
