import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import type { Message, ToolCall } from '../../../core/model.ts';
import type { Usage } from '../../../core/usage.ts';
import { bedrock, modelIdIn, unstreamedPath } from './bedrock.ts';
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
  withoutUnparsedCalls,
  withParsedArguments,
  withToolNames,
  writeStop,
} from './fields.ts';
import { type Answer, disjoint, type ModelApi, type ServerEvent, totalsOf } from './model-api.ts';

const stops: StopWords = {
  'token-cap': ['max_tokens', 'model_context_window_exceeded'],
  refusal: ['guardrail_intervened'],
  'content-filter': ['content_filtered'],
  'broken-arguments': ['malformed_tool_use'],
};

const knownBlocks =
  /^(text|tool(Use|Result|Addition|Removal)|reasoningContent|citation(sContent)?|image|video|audio|document|searchResult|guardContent|cachePoint)$/;

/** Bedrock's Converse and ConverseStream. A block is an object with one field, whose name is its kind. */
export const converse: ModelApi = {
  ...bedrock,
  path: /\/model\/.+\/converse(-stream)?$/,

  readPrompt: (request) => ({
    model: modelIdIn(request),
    messages: withToolNames([
      ...textMessage('system', textOf(objectsAt(request.body, '/system'))),
      ...objectsAt(request.body, '/messages').flatMap(readMessage),
    ]),
    tools: objectsAt(request.body, '/toolConfig/tools')
      .flatMap(({ toolSpec, systemTool }) => toolSpec ?? systemTool ?? [])
      .map((tool) => ({
        name: textAt(tool, '/name') ?? '',
        description: textAt(tool, '/description') ?? '',
        parameters: atPointer(tool, '/inputSchema/json') ?? {},
      })),
  }),

  resultWriters: (body) =>
    objectsAt(body, '/messages')
      .filter(({ role }) => role !== 'assistant')
      .flatMap((message) => blocksIn(message, 'toolResult'))
      .map((result) => (text) => {
        const parts = objectsAt(result, '/content');
        const data = parts.some((part) => 'json' in part) ? parseJson(text) : undefined;
        const others = parts.filter((part) => !('json' in part || 'text' in part));
        // Bedrock takes only an object as JSON, and refuses a text that is blank.
        result.content = [...(isObject(data) ? [{ json: data }] : text ? [{ text }] : []), ...others];
      }),

  readReply(body) {
    const message = atPointer(body, '/output/message');
    if (!isObject(message)) return undefined;
    const usage = readUsage(body);
    const hourly = objectsAt(body, '/usage/cacheDetails').find(({ ttl }) => ttl === '1h');
    return {
      model: textAt(body, '/trace/promptRouter/invokedModelId'),
      text: textOf(objectsAt(message, '/content')),
      toolCalls: readToolCalls(message),
      ...readStop(stops, textAt(body, '/stopReason')),
      usage,
      ...(hourly && { charges: [{ usage, hourCacheTokens: numberAt(hourly, '/inputTokens') }] }),
    };
  },

  reasoning: (body) => objectsAt(body, '/output/message/content').filter((block) => block.reasoningContent),

  hostedCalls(body) {
    const message = atPointer(body, '/output/message');
    return blocksIn(message, 'toolUse')
      .filter(isHosted)
      .map((use) => {
        const result = blocksIn(message, 'toolResult').find(({ toolUseId }) => toolUseId === use.toolUseId);
        return { ...readToolCall(use), result: result && resultText(result) };
      });
  },

  unread(body) {
    const kinds = objectsAt(body, '/output/message/content').flatMap((block) => Object.keys(block));
    const kind = kinds.find((each) => !knownBlocks.test(each));
    return kind && `a content block of type "${kind}"`;
  },

  // An event's name is not in its data, but no two kinds have the same fields.
  join(events) {
    const blocks = joinBlocks(events);
    if (blocks.length === 0 && !events.some((event) => textAt(event, '/role'))) return null;
    const latest: JsonObject = Object.assign({}, ...events.filter((event) => isObject(event)));
    return { ...latest, output: { message: { role: 'assistant', content: blocks } } };
  },

  ends: (event) => Boolean(textAt(event, '/stopReason')),
  argumentsAt: { piece: /"input":\s*(?=")/g, whole: /"input":\s*/g },

  writeReply(answer) {
    const parsed = answer.stop ? withParsedArguments(answer) : withoutUnparsedCalls(answer);
    return {
      output: { message: { role: 'assistant', content: blocksOf(parsed) } },
      stopReason: stopReason(parsed),
      ...metadata(answer),
    };
  },

  writeStream: (answer): ServerEvent[] => [
    { event: 'messageStart', data: { role: 'assistant' } },
    ...blocksOf(answer).flatMap(blockEvents),
    { event: 'messageStop', data: { stopReason: stopReason(answer) } },
    { event: 'metadata', data: metadata(answer) },
  ],

  // The tools stay: Bedrock refuses a conversation that has tool calls without them, and has no choice of "none".
  followUp: ({ path, body }, said, question) => ({
    path: unstreamedPath(path),
    body: {
      ...without(body, 'outputConfig'),
      ...(isObject(body.toolConfig) && { toolConfig: without(body.toolConfig, 'toolChoice') }),
      ...(isObject(body.inferenceConfig) && {
        inferenceConfig: without(body.inferenceConfig, 'stopSequences'),
      }),
      messages: [
        ...objectsAt(body, '/messages'),
        { role: 'assistant', content: [{ text: said }] },
        { role: 'user', content: [{ text: question }] },
      ],
    },
  }),
};

function blocksIn(message: Json | undefined, kind: string): JsonObject[] {
  return objectsAt(message, '/content')
    .map((block) => block[kind])
    .filter((block) => isObject(block));
}

function textOf(blocks: readonly JsonObject[]): string {
  return blocks
    .map(
      (block) =>
        textAt(block, '/text') ??
        textAt(block, '/guardContent/text/text') ??
        contentAt(block, '/citationsContent/content'),
    )
    .filter(Boolean)
    .join('\n');
}

function resultText(result: JsonObject): string {
  return objectsAt(result, '/content')
    .flatMap((part) => textAt(part, '/text') ?? (part.json === undefined ? [] : asText(part.json)))
    .join('\n');
}

/** Tool results come as blocks of a user's message. */
function readMessage(message: JsonObject): Message[] {
  const content = textOf(objectsAt(message, '/content'));
  if (message.role === 'assistant') return [assistantMessage(content, readToolCalls(message))];
  const results = blocksIn(message, 'toolResult').map(
    (result): Message => ({
      role: 'tool',
      content: resultText(result),
      toolCallId: textAt(result, '/toolUseId') ?? '',
    }),
  );
  const role = message.role === 'system' ? 'system' : 'user';
  return results.length > 0 ? [...results, ...textMessage(role, content)] : [{ role, content }];
}

function isHosted({ type }: JsonObject): boolean {
  return type === 'server_tool_use';
}

function readToolCalls(message: Json): ToolCall[] {
  return blocksIn(message, 'toolUse')
    .filter((use) => !isHosted(use))
    .map(readToolCall);
}

function readToolCall(use: JsonObject): ToolCall {
  return {
    id: textAt(use, '/toolUseId') ?? '',
    name: textAt(use, '/name') ?? '',
    arguments: toolArguments(use.input),
  };
}

/** A block of text has no event that starts it. */
function joinBlocks(events: readonly Json[]): JsonObject[] {
  const blocks = new Map<Json | undefined, JsonObject>();
  for (const { contentBlockIndex: index, start, delta } of events.filter((event) => isObject(event))) {
    if (!isObject(start) && !isObject(delta)) continue;
    const block = { ...blocks.get(index), ...(isObject(start) && start) };
    for (const [kind, piece] of Object.entries(isObject(delta) ? delta : {})) {
      const held = isObject(block[kind]) ? block[kind] : {};
      if (kind === 'text') block.text = (textAt(block, '/text') ?? '') + (textAt(piece, '') ?? '');
      else if (kind === 'toolUse')
        block.toolUse = { ...held, input: (textAt(held, '/input') ?? '') + (textAt(piece, '/input') ?? '') };
      else if (kind === 'toolResult')
        block.toolResult = { ...held, content: [...objectsAt(held, '/content'), ...objectsAt(piece, '')] };
      else if (kind === 'reasoningContent') block.reasoningContent = withThought(held, piece);
      else block[kind] = piece;
    }
    blocks.set(index, block);
  }
  return [...blocks.values()];
}

function withThought(held: JsonObject, piece: Json): Json {
  if (atPointer(piece, '/redactedContent')) return piece;
  const joined = (field: string): string =>
    (textAt(held, `/reasoningText/${field}`) ?? '') + (textAt(piece, `/${field}`) ?? '');
  const signature = joined('signature');
  return { reasoningText: { text: joined('text'), ...(signature && { signature }) } };
}

/** Cached tokens are left out of the input's count. Nova's own API names them differently. */
function readUsage(body: Json): Usage {
  const at = (field: string): number | undefined => numberAt(body, `/usage/${field}`);
  const fresh = at('inputTokens');
  const cacheRead = at('cacheReadInputTokens') ?? at('cacheReadInputTokenCount') ?? 0;
  const cacheWrite = at('cacheWriteInputTokens') ?? at('cacheWriteInputTokenCount') ?? 0;
  return disjoint({
    input: fresh === undefined ? undefined : fresh + cacheRead + cacheWrite,
    output: at('outputTokens'),
    cacheRead,
    cacheWrite,
  });
}

function metadata({ usage }: Answer): JsonObject {
  const { input, output, cacheRead, cacheWrite } = totalsOf(usage);
  return {
    usage: {
      inputTokens: usage.inputTokens ?? 0,
      outputTokens: output,
      totalTokens: input + output,
      cacheReadInputTokens: cacheRead,
      cacheWriteInputTokens: cacheWrite,
    },
    metrics: { latencyMs: 0 },
  };
}

function blocksOf({ text, toolCalls, reasoning = [] }: Answer): JsonObject[] {
  return [
    ...reasoning,
    ...(text ? [{ text }] : []),
    ...toolCalls.map(({ id, name, arguments: input }) => ({ toolUse: { toolUseId: id, name, input } })),
  ];
}

function blockEvents(
  { text = '', toolUse, reasoningContent }: JsonObject,
  contentBlockIndex: number,
): ServerEvent[] {
  const event = (name: string, fields: JsonObject): ServerEvent => ({
    event: `contentBlock${name}`,
    data: { contentBlockIndex, ...fields },
  });
  const events = isObject(toolUse)
    ? [
        event('Start', { start: { toolUse: without(toolUse, 'input') } }),
        ...pieces(asText(toolUse.input ?? {})).map((input) =>
          event('Delta', { delta: { toolUse: { input } } }),
        ),
      ]
    : pieces(asText(text)).map((piece) => event('Delta', { delta: { text: piece } }));
  // A delta holds one field of a thought.
  const thoughts = Object.entries(
    atPointer(reasoningContent, '/reasoningText') ?? reasoningContent ?? {},
  ).map(([field, value]) => event('Delta', { delta: { reasoningContent: { [field]: value } } }));
  return [...thoughts, ...events, event('Stop', {})];
}

function stopReason(answer: Answer): string {
  return writeStop(stops, answer) ?? (answer.toolCalls.length > 0 ? 'tool_use' : 'end_turn');
}
