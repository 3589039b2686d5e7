import { asText, type Json, type JsonObject } from '../../../core/json.ts';
import type { HostedCall, Message, ToolCall } from '../../../core/model.ts';
import { contentAt, objectsAt, textAt, toolArguments, without } from './fields.ts';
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

/** The calls among a reply's items that OpenAI ran itself. */
export function hostedCallsIn(items: readonly JsonObject[]): HostedCall[] {
  return items.filter(isHosted).map((item) => ({ ...readCall(item), result: textAt(item, '/output') }));
}

/** Only a call that the agent must run has a `call_id`, though some servers leave it out of a function's. */
function isHosted({ type, call_id }: JsonObject): boolean {
  return /(?<!function|custom_tool)_call$/.test(asText(type ?? '')) && typeof call_id !== 'string';
}

/** A request for approval is no call yet, and the calls that a `program` makes are items of their own. */
const knownItems =
  /^(message|agent_message|reasoning|compaction\w*|program|additional_tools|mcp_list_tools|mcp_approval_\w+|\w+_(call|output))$/;

export function unreadItemIn(items: readonly JsonObject[]): string | undefined {
  const type = items.map((item) => textAt(item, '/type') ?? 'message').find((each) => !knownItems.test(each));
  if (type) return `an output item of type "${type}"`;
  const parts = items
    .filter(({ role }) => role === 'assistant')
    .flatMap((item) => objectsAt(item, '/content'));
  const part = parts
    .map((each) => textAt(each, '/type') ?? 'text')
    .find((each) => !/text|refusal|audio|image/.test(each));
  return part && `a content part of type "${part}"`;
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
  if (type.endsWith('_call') && !isHosted(item)) return [assistantMessage('', [readCall(item)])];
  if (type.endsWith('_call_output')) {
    const content = contentAt(item, '/output') || asText(structured(item.output));
    return [{ role: 'tool', content, toolCallId: id ?? textAt(item, '/id') ?? '' }];
  }
  if (type !== 'message') return [];
  const content = contentAt(item, '/content') || contentAt(item, '/content/0/refusal');
  return [{ role: item.role === 'user' || item.role === 'assistant' ? item.role : 'system', content }];
}

/** A built-in tool, such as `shell_call`, has no name but its type, and may have its arguments among its own fields. */
function readCall(item: JsonObject): ToolCall {
  const isFields = !('name' in item || 'arguments' in item);
  const fields = without(item, 'id', 'call_id', 'type', 'status', 'result', 'results', 'output', 'outputs');
  return {
    id: textAt(item, '/call_id') ?? textAt(item, '/id') ?? '',
    name: textAt(item, '/name') ?? asText(item.type ?? '').replace(/_call$/, ''),
    arguments:
      item.input ?? item.action ?? item.operation ?? (isFields ? fields : toolArguments(item.arguments)),
  };
}

/** A shell's output is a list of records, and has no text part. */
function structured(output: Json | undefined): Json {
  return textAt(output, '/0/stdout') === undefined ? '' : (output ?? '');
}
