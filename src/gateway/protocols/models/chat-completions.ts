import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import type { Message, ToolCall } from '../../../core/model.ts';
import {
  assistantMessage,
  contentAt,
  objectsAt,
  pieces,
  readStop,
  type StopWords,
  textAt,
  toolArguments,
  without,
  withToolNames,
  writeContent,
  writeStop,
} from './fields.ts';
import type { Answer, ModelApi, ModelRequest, ServerEvent } from './model-api.ts';
import { openai, readUsage, writeUsage } from './openai.ts';

const usageNames = ['prompt', 'completion'] as const;
const stops: StopWords = { 'token-cap': ['length', 'model_length'], 'content-filter': ['content_filter'] };
/** Where compatible servers put a message's reasoning. */
const reasoningFields = ['reasoning_content', 'reasoning', 'reasoning_details'];

/** OpenAI's Chat Completions, and the many servers that copy it. Only the first choice is read. */
export const chatCompletions: ModelApi = {
  ...openai,
  path: /\/chat\/completions\/?$/,

  readPrompt: ({ body }) => ({
    model: textAt(body, '/model') ?? null,
    messages: withToolNames(objectsAt(body, '/messages').map(readMessage)),
    tools: objectsAt(body, '/tools').map((tool) => ({
      name: textAt(tool, '/function/name') ?? textAt(tool, '/custom/name') ?? '',
      description: textAt(tool, '/function/description') ?? '',
      parameters: atPointer(tool, '/function/parameters') ?? {},
    })),
  }),

  resultWriters: (body) =>
    objectsAt(body, '/messages')
      .filter(({ role }) => role === 'tool' || role === 'function')
      .map((message) => (text) => writeContent(message, 'content', text)),

  readReply(body) {
    const message = atPointer(body, '/choices/0/message');
    if (!isObject(message)) return undefined;
    return {
      model: textAt(body, '/model'),
      text: textOf(message),
      toolCalls: readToolCalls(message),
      ...(message.refusal ? { stop: 'refusal' } : readStop(stops, textAt(body, '/choices/0/finish_reason'))),
      usage: readUsage(body, usageNames),
    };
  },

  // The message's own fields, and then those of its first call, where Gemini keeps its signature.
  reasoning(body) {
    const message = atPointer(body, '/choices/0/message');
    const signature = atPointer(message, '/tool_calls/0/extra_content');
    return [reasoningIn([message]), signature ? { extra_content: signature } : {}];
  },

  unread(body, events) {
    const choices =
      events.length > 0
        ? events.flatMap((event) => objectsAt(event, '/choices'))
        : objectsAt(body, '/choices');
    const calls = readToolCalls(atPointer(body, '/choices/0/message'));
    if (calls.some(({ name }) => !name)) return 'a tool call with no name';
    for (const [at, choice] of choices.entries()) {
      const isFirst = events.length > 0 ? !choice.index : at === 0;
      const part = unreadIn(choice.delta ?? choice.message, isFirst);
      if (part) return part;
      const stopsToCall = choice.finish_reason === 'tool_calls' || choice.finish_reason === 'function_call';
      if (stopsToCall && calls.length === 0) return 'a tool call in an unknown form';
    }
    return undefined;
  },

  join(events) {
    const choices = events.flatMap((event) => objectsAt(event, '/choices')).filter((choice) => !choice.index);
    if (choices.length === 0) return null;
    const last = (field: string): Json =>
      events.map((event) => atPointer(event, field)).findLast(Boolean) ?? null;
    const message = {
      ...reasoningIn(choices.map(({ delta }) => delta)),
      content: choices.map((choice) => textOf(choice.delta)).join(''),
      refusal: choices.map((choice) => contentAt(choice.delta, '/refusal')).join('') || null,
      tool_calls: joinToolCalls(choices.flatMap((choice) => callsIn(choice.delta))),
    };
    return {
      id: last('/id'),
      model: last('/model'),
      choices: [
        { message, finish_reason: choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? null },
      ],
      usage: last('/usage'),
      service_tier: last('/service_tier'),
    };
  },

  ends: (event) => event === '[DONE]' || Boolean(textAt(event, '/choices/0/finish_reason')),
  argumentsAt: { piece: /"(arguments|input)":\s*/g, whole: /"(arguments|input)":\s*/g },

  writeReply(answer, request) {
    const { text, toolCalls, stop, usage, reasoning: [thoughts, signature] = [] } = answer;
    const calls = toolCalls.map((call, at) => ({
      ...offeredCall(call, request),
      ...(at === 0 && signature),
    }));
    const message: JsonObject = {
      role: 'assistant',
      content: calls.length > 0 || stop === 'content-filter' ? text || null : text,
      ...(stop === 'refusal' && { content: null, refusal: text }),
      ...(calls.length > 0 && { tool_calls: calls }),
      ...thoughts,
    };
    return {
      ...envelope('chat.completion', answer.id, request),
      choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(answer) }],
      usage: writeUsage(usage, usageNames),
    };
  },

  writeStream(answer, request) {
    const head = envelope('chat.completion.chunk', answer.id, request);
    const wantsUsage = atPointer(request.body, '/stream_options/include_usage') === true;
    const [thoughts, signature] = answer.reasoning ?? [];
    const field = answer.stop === 'refusal' ? 'refusal' : 'content';
    return [
      chunk(head, { role: 'assistant', [field]: '', ...thoughts }),
      ...pieces(answer.text).map((piece) => chunk(head, { [field]: piece })),
      ...answer.toolCalls.flatMap((call, index) => [
        chunk(head, {
          tool_calls: [
            { index, ...offeredCall({ ...call, arguments: '' }, request), ...(index === 0 && signature) },
          ],
        }),
        ...pieces(asText(call.arguments)).map((piece) =>
          chunk(head, {
            tool_calls: [
              {
                index,
                ...(isCustom(call, request)
                  ? { custom: { input: piece } }
                  : { function: { arguments: piece } }),
              },
            ],
          }),
        ),
      ]),
      chunk(head, {}, finishReason(answer)),
      ...(wantsUsage
        ? [{ data: { ...head, choices: [], usage: writeUsage(answer.usage, usageNames) } }]
        : []),
      { data: '[DONE]' },
    ];
  },

  followUp: ({ path, body }, said, question) => ({
    path,
    body: {
      ...without(body, 'stream_options', 'response_format', 'stop', 'n'),
      ...(objectsAt(body, '/tools').length > 0 && { tool_choice: 'none' }),
      stream: false,
      messages: [
        ...objectsAt(body, '/messages'),
        { role: 'assistant', content: said },
        { role: 'user', content: question },
      ],
    },
  }),

  errorStream: (error, request) => [
    chunk(envelope('chat.completion.chunk', 'chatcmpl-failed', request), { role: 'assistant', content: '' }),
    { data: error },
  ],
};

function readMessage(message: JsonObject): Message {
  const content = textOf(message);
  if (message.role === 'assistant') return assistantMessage(content, readToolCalls(message));
  if (message.role !== 'tool' && message.role !== 'function')
    return { role: message.role === 'user' ? 'user' : 'system', content };
  const toolCallId = textAt(message, '/tool_call_id') ?? '';
  return { role: 'tool', content, toolCallId, name: textAt(message, '/name') };
}

function textOf(message: Json | undefined): string {
  return contentAt(message, '/content') || contentAt(message, '/refusal');
}

/** Of one message, or joined from its deltas. */
function reasoningIn(deltas: readonly (Json | undefined)[]): JsonObject {
  const fields = reasoningFields.flatMap((field) => {
    const parts = deltas.flatMap((delta) => atPointer(delta, `/${field}`) || []);
    if (parts.length === 0) return [];
    return [[field, parts.every((part) => typeof part === 'string') ? parts.join('') : parts]];
  });
  return Object.fromEntries(fields);
}

/** Servers that run tools themselves add fields of their own, such as Groq's `executed_tools`. */
function unreadIn(message: Json | undefined, isFirst: boolean): string | undefined {
  for (const [field, value] of Object.entries(isObject(message) ? message : {})) {
    if (!/tool|function|call/i.test(field) || !value || Object.keys(value).length === 0) continue;
    if (!isFirst) return 'a tool call in a choice after the first';
    const isRead = field === 'tool_calls' ? Array.isArray(value) : field === 'function_call';
    if (!isRead && !field.endsWith('_id')) return `the field "${field}" of a message`;
  }
  const types = objectsAt(message, '/content').map((part) => textAt(part, '/type') ?? 'text');
  const type = types.find(
    (each) => !/text|refusal|thinking|reasoning|reference|image|audio|file|document/.test(each),
  );
  return type && `a content part of type "${type}"`;
}

/** The calls of a message or a delta. A custom tool's call and the older `function_call` take the usual form. */
function callsIn(message: Json | undefined): JsonObject[] {
  const older = atPointer(message, '/function_call');
  const calls = objectsAt(message, '/tool_calls').map((call) =>
    isObject(call.custom)
      ? { ...call, function: { name: call.custom.name ?? null, arguments: call.custom.input ?? '' } }
      : call,
  );
  return calls.length === 0 && isObject(older) && (older.name || older.arguments)
    ? [{ function: older }]
    : calls;
}

function readToolCalls(message: Json | undefined): ToolCall[] {
  return callsIn(message).map((call) => ({
    id: textAt(call, '/id') ?? '',
    name: textAt(call, '/function/name') ?? '',
    arguments: toolArguments(atPointer(call, '/function/arguments')),
  }));
}

/** A call's pieces share an index. Some servers give every call index 0, so a new id starts a new call too. */
function joinToolCalls(deltas: JsonObject[]): JsonObject[] {
  const calls: {
    index: Json | undefined;
    id: string;
    name: string;
    text: string;
    extra: Json | undefined;
  }[] = [];
  for (const delta of deltas) {
    // Mistral's id is the word "null" where it has none.
    const id = textAt(delta, '/id')?.replace(/^null$/, '') ?? '';
    let call = calls.findLast((other) => other.index === delta.index && (!id || other.id === id));
    // With no id to go by, a name after arguments that are already whole starts the next call.
    const named = !id && textAt(delta, '/function/name');
    if (!call || (named && parseJson(call.text) !== undefined)) {
      call = { index: delta.index, id, name: '', text: '', extra: delta.extra_content };
      calls.push(call);
    }
    call.name ||= textAt(delta, '/function/name') ?? '';
    call.text += asText(atPointer(delta, '/function/arguments') ?? '');
  }
  return calls.map(({ id, name, text, extra }) => ({
    ...writeToolCall({ id, name, arguments: text }),
    ...(extra ? { extra_content: extra } : {}),
  }));
}

function writeToolCall({ id, name, arguments: given }: ToolCall): JsonObject {
  return { id, type: 'function', function: { name, arguments: asText(given) } };
}

/** A custom tool takes free text, in a call of its own type. */
function offeredCall(call: ToolCall, request: ModelRequest): JsonObject {
  const { id, name, arguments: given } = call;
  return isCustom(call, request)
    ? { id, type: 'custom', custom: { name, input: asText(given) } }
    : writeToolCall(call);
}

function isCustom({ name }: ToolCall, { body }: ModelRequest): boolean {
  return objectsAt(body, '/tools').some((tool) => textAt(tool, '/custom/name') === name);
}

function chunk(head: JsonObject, delta: JsonObject, reason: string | null = null): ServerEvent {
  return { data: { ...head, choices: [{ index: 0, delta, finish_reason: reason }] } };
}

function envelope(object: string, id: string, { body }: ModelRequest): JsonObject {
  return { id, object, created: Math.floor(Date.now() / 1000), model: body.model ?? 'script' };
}

function finishReason(answer: Answer): string {
  return writeStop(stops, answer) ?? (answer.toolCalls.length > 0 ? 'tool_calls' : 'stop');
}
