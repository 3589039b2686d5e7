import { STATUS_CODES } from 'node:http';
import { asText, atPointer, isObject, type Json, type JsonObject } from '../../core/json.ts';
import type { Completion, Message, ToolCall } from '../../core/model.ts';
import type { Usage } from '../../core/trial.ts';
import { unknownUsage } from '../../core/usage.ts';
import { contentAt, numberAt, objectsAt, pieces, textAt, toolArguments } from './fields.ts';
import type { ModelApi, ModelRequest, ServerEvent } from './model-api.ts';

/** OpenAI's Chat Completions, and the many servers that copy it. Only the first choice is read. */
export const chatCompletions: ModelApi = {
  path: /\/chat\/completions\/?$/,

  readPrompt: ({ body }) => ({
    model: textAt(body, '/model') ?? null,
    messages: readMessages(objectsAt(body, '/messages')),
    tools: objectsAt(body, '/tools').map((tool) => ({
      name: textAt(tool, '/function/name') ?? '',
      description: textAt(tool, '/function/description') ?? '',
      parameters: atPointer(tool, '/function/parameters') ?? {},
    })),
  }),

  readReply(body) {
    const message = atPointer(body, '/choices/0/message');
    if (!isObject(message)) return undefined;
    return {
      text: contentAt(message, '/content'),
      toolCalls: readToolCalls(message),
      usage: readUsage(body),
    };
  },

  readStream(events) {
    const choices = events.flatMap((event) => objectsAt(event, '/choices')).filter((choice) => !choice.index);
    if (choices.length === 0) return undefined;
    return {
      text: choices.map((choice) => contentAt(choice, '/delta/content')).join(''),
      toolCalls: joinToolCalls(choices.flatMap((choice) => objectsAt(choice, '/delta/tool_calls'))),
      usage: readUsage(events.findLast((event) => isObject(atPointer(event, '/usage')))),
    };
  },

  write(completion, request) {
    if (request.body.stream === true) return { events: writeStream(completion, request) };
    const { text, toolCalls, usage } = completion;
    const message: JsonObject =
      toolCalls.length > 0
        ? { role: 'assistant', content: text || null, tool_calls: toolCalls.map(writeToolCall) }
        : { role: 'assistant', content: text };
    const choice = { index: 0, message, logprobs: null, finish_reason: finishReason(completion) };
    return { body: { ...envelope('chat.completion', request), choices: [choice], usage: writeUsage(usage) } };
  },

  errorBody: (status) => ({
    error: {
      message: status === 429 ? 'Rate limit reached for requests.' : (STATUS_CODES[status] ?? 'Error'),
      type: status === 429 ? 'requests' : 'server_error',
      param: null,
      code: status === 429 ? 'rate_limit_exceeded' : null,
    },
  }),
};

function readMessages(messages: JsonObject[]): Message[] {
  const toolNames = new Map<string, string>();
  return messages.map((message): Message => {
    const content = contentAt(message, '/content');
    if (message.role === 'assistant') {
      const toolCalls = readToolCalls(message);
      for (const { id, name } of toolCalls) toolNames.set(id, name);
      return toolCalls.length > 0
        ? { role: 'assistant', content, toolCalls }
        : { role: 'assistant', content };
    }
    if (message.role !== 'tool') return { role: message.role === 'user' ? 'user' : 'system', content };
    const toolCallId = textAt(message, '/tool_call_id') ?? '';
    return {
      role: 'tool',
      content,
      toolCallId,
      name: textAt(message, '/name') ?? toolNames.get(toolCallId) ?? '',
    };
  });
}

function readToolCalls(message: JsonObject): ToolCall[] {
  return objectsAt(message, '/tool_calls').map((call) => ({
    id: textAt(call, '/id') ?? '',
    name: textAt(call, '/function/name') ?? '',
    arguments: toolArguments(atPointer(call, '/function/arguments')),
  }));
}

/** A call's pieces share an index. Some servers give every call index 0, so a new id starts a new call too. */
function joinToolCalls(deltas: JsonObject[]): ToolCall[] {
  const calls: { index: Json | undefined; id: string; name: string; text: string }[] = [];
  for (const delta of deltas) {
    const id = textAt(delta, '/id') ?? '';
    let call = calls.findLast((other) => other.index === delta.index && (!id || other.id === id));
    if (!call) {
      call = { index: delta.index, id, name: '', text: '' };
      calls.push(call);
    }
    call.name ||= textAt(delta, '/function/name') ?? '';
    call.text += asText(atPointer(delta, '/function/arguments') ?? '');
  }
  return calls.map(({ id, name, text }) => ({ id, name, arguments: toolArguments(text) }));
}

/** The API counts cached tokens within the prompt's, and reasoning within the completion's. */
function readUsage(body: Json | undefined): Usage {
  const input = numberAt(body, '/usage/prompt_tokens');
  const output = numberAt(body, '/usage/completion_tokens');
  if (input === undefined || output === undefined) return unknownUsage;
  const cached = numberAt(body, '/usage/prompt_tokens_details/cached_tokens') ?? 0;
  const reasoning = numberAt(body, '/usage/completion_tokens_details/reasoning_tokens') ?? 0;
  return {
    inputTokens: input - cached,
    outputTokens: output - reasoning,
    cacheReadTokens: cached,
    cacheWriteTokens: 0,
    reasoningTokens: reasoning,
    usd: null,
  };
}

function writeUsage(usage: Usage): JsonObject {
  const input = (usage.inputTokens ?? 0) + (usage.cacheReadTokens ?? 0);
  const output = (usage.outputTokens ?? 0) + (usage.reasoningTokens ?? 0);
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}

function writeToolCall({ id, name, arguments: given }: ToolCall): JsonObject {
  return { id, type: 'function', function: { name, arguments: asText(given) } };
}

function writeStream(completion: Completion, request: ModelRequest): ServerEvent[] {
  const head = envelope('chat.completion.chunk', request);
  const chunk = (delta: JsonObject, reason: string | null = null): ServerEvent => ({
    data: { ...head, choices: [{ index: 0, delta, finish_reason: reason }] },
  });
  const wantsUsage = atPointer(request.body, '/stream_options/include_usage') === true;
  return [
    chunk({ role: 'assistant', content: '' }),
    ...pieces(completion.text).map((content) => chunk({ content })),
    ...completion.toolCalls.flatMap((call, index) => [
      chunk({ tool_calls: [{ index, ...writeToolCall({ ...call, arguments: '' }) }] }),
      ...pieces(asText(call.arguments)).map((piece) =>
        chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    chunk({}, finishReason(completion)),
    ...(wantsUsage ? [{ data: { ...head, choices: [], usage: writeUsage(completion.usage) } }] : []),
    { data: '[DONE]' },
  ];
}

function envelope(object: string, { body }: ModelRequest): JsonObject {
  return {
    id: 'chatcmpl-seatrial',
    object,
    created: Math.floor(Date.now() / 1000),
    model: body.model ?? 'script',
  };
}

function finishReason({ toolCalls }: Completion): string {
  return toolCalls.length > 0 ? 'tool_calls' : 'stop';
}
