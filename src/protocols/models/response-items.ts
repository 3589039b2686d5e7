import { asText, type Json, type JsonObject } from '../../core/json.ts';
import type { Message, ToolCall } from '../../core/model.ts';
import { contentAt, objectsAt, textAt, toolArguments } from './fields.ts';
import { assistantMessage, withToolNames } from './messages.ts';
import type { Turn } from './model-api.ts';

// The Responses API holds a conversation as a list of items, part of which may be kept on the server.

/** The items that a request sends itself. */
export function inputOf(request: JsonObject): JsonObject[] {
  return typeof request.input === 'string'
    ? [{ role: 'user', content: request.input }]
    : objectsAt(request, '/input');
}

/** All the items that the model sees, with those that the request only names taken from earlier turns. */
export function conversationOf(request: JsonObject, earlier: readonly Turn[]): JsonObject[] {
  const kept = new Map<string | undefined, JsonObject[]>();
  const keep = (id: string | undefined, items: JsonObject[]): unknown => id && kept.set(id, items);
  const resolve = (body: JsonObject): JsonObject[] => [
    ...(kept.get(textAt(body, '/previous_response_id') ?? conversationId(body)) ?? []),
    ...inputOf(body).flatMap((item) => (isReference(item) ? (kept.get(textAt(item, '/id')) ?? []) : [item])),
  ];
  for (const turn of earlier) {
    const output = objectsAt(turn.reply, '/output');
    const items = [...resolve(turn.request), ...output];
    for (const item of output) keep(textAt(item, '/id'), [item]);
    keep(textAt(turn.reply, '/id'), items);
    keep(conversationId(turn.request), items);
  }
  return resolve(request);
}

/** The tools on offer, each with the `namespace` that it lies in, if any. Codex sends them as an item. */
export function toolsOf(request: JsonObject, items: readonly JsonObject[]): JsonObject[] {
  return [request, ...items.filter(({ type }) => type === 'additional_tools')]
    .flatMap((holder) => objectsAt(holder, '/tools'))
    .flatMap((tool) =>
      tool.type === 'namespace'
        ? objectsAt(tool, '/tools').map((inner) => ({ ...inner, namespace: tool.name ?? null }))
        : [tool],
    );
}

/** One reply of the model is several items, and becomes one message. Reasoning and hosted tools are left out. */
export function messagesOf(items: readonly JsonObject[]): Message[] {
  const messages: Message[] = [];
  for (const message of items.flatMap(readItem)) {
    const last = messages.at(-1);
    if (last?.role === 'assistant' && message.role === 'assistant') {
      messages[messages.length - 1] = assistantMessage(
        [last.content, message.content].filter(Boolean).join('\n'),
        [...(last.toolCalls ?? []), ...(message.toolCalls ?? [])],
      );
    } else messages.push(message);
  }
  return withToolNames(messages);
}

function conversationId(request: JsonObject): string | undefined {
  return textAt(request, '/conversation') ?? textAt(request, '/conversation/id');
}

/** A reference may leave out its type. */
function isReference({ type, role }: JsonObject): boolean {
  return type === 'item_reference' || (!type && !role);
}

function readItem(item: JsonObject): Message[] {
  const type = textAt(item, '/type') ?? 'message';
  const id = textAt(item, '/call_id');
  if (id !== undefined && type.endsWith('_call')) return [assistantMessage('', [readCall(item, id, type)])];
  if (type.endsWith('_call_output')) {
    const content = contentAt(item, '/output') || asText(structured(item.output));
    return [{ role: 'tool', content, toolCallId: id ?? textAt(item, '/id') ?? '' }];
  }
  if (type !== 'message') return [];
  const content = contentAt(item, '/content') || contentAt(item, '/content/0/refusal');
  return [{ role: item.role === 'user' || item.role === 'assistant' ? item.role : 'system', content }];
}

/** A built-in tool that the agent runs, such as `shell_call`, has no name but its type. */
function readCall(item: JsonObject, id: string, type: string): ToolCall {
  return {
    id,
    name: textAt(item, '/name') ?? type.replace(/_call$/, ''),
    arguments: item.input ?? item.action ?? item.operation ?? toolArguments(item.arguments),
  };
}

/** A shell's output is a list of records, and has no text part. */
function structured(output: Json | undefined): Json {
  return textAt(output, '/0/stdout') === undefined ? '' : (output ?? '');
}
