// Writes a scripted or faulted answer as the Responses API sends it, whole or as events.

import { asText, type JsonObject } from '../../../../core/json.ts';
import type { ToolCall } from '../../../../core/model.ts';
import { objectsAt, pieces, type StopWords, textAt, writeStop } from '../fields.ts';
import type { Answer, ModelRequest, ServerEvent } from '../model-api.ts';
import { writeUsage } from '../openai.ts';
import { conversationOf, namesEarlier, toolsOf } from './conversation.ts';

export const usageNames = ['input', 'output'] as const;
export const stops: StopWords = {
  'token-cap': ['max_output_tokens', 'max_tokens'],
  'content-filter': ['content_filter'],
};

type Event = JsonObject & { type: string };

export function writeReply(answer: Answer, request: ModelRequest): JsonObject {
  const usage = writeUsage(answer.usage, usageNames);
  const reason = writeStop(stops, answer);
  const ending: JsonObject = reason
    ? { status: 'incomplete', incomplete_details: { reason } }
    : { status: 'completed' };
  return { ...envelope(answer.id, request), ...ending, output: itemsOf(answer, request), usage };
}

export function itemsOf(
  { id, text, toolCalls, stop }: Answer,
  { body, earlier }: ModelRequest,
): JsonObject[] {
  const tools = toolsOf(
    body,
    conversationOf(body, (toolCalls.length > 0 && namesEarlier(body) && earlier?.()) || []),
  );
  const content: JsonObject[] = [
    stop === 'refusal'
      ? { type: 'refusal', refusal: text }
      : { type: 'output_text', text, annotations: [], logprobs: [] },
  ];
  const items: JsonObject[] = [
    ...(text ? [{ type: 'message', id: `msg_${id}`, status: 'completed', role: 'assistant', content }] : []),
    ...toolCalls.map((call) => callItem(call, tools)),
  ];
  return items.map((item) =>
    stop === 'token-cap' && item === items.at(-1) ? { ...item, status: 'incomplete' } : item,
  );
}

/** A custom tool takes free text, in an item of its own type. */
function callItem({ id, name, arguments: given }: ToolCall, tools: readonly JsonObject[]): JsonObject {
  const { type, namespace } = tools.find((tool) => tool.name === name) ?? {};
  const shared = { status: 'completed', call_id: id, name, ...(namespace ? { namespace } : {}) };
  return type === 'custom'
    ? { type: 'custom_tool_call', id: `ctc_${id}`, ...shared, input: asText(given) }
    : { type: 'function_call', id: `fc_${id}`, ...shared, arguments: asText(given) };
}

export function itemEvents(item: JsonObject): Event[] {
  const [part] = objectsAt(item, '/content');
  const blank: JsonObject = part ? { content: [] } : { [argumentsOf(item).field]: '' };
  return [
    { type: 'response.output_item.added', item: { ...item, ...blank, status: 'in_progress' } },
    ...(part ? textEvents(part) : argumentEvents(item)).map((event) => ({
      ...event,
      item_id: item.id ?? null,
    })),
    { type: 'response.output_item.done', item },
  ];
}

function textEvents(part: JsonObject): Event[] {
  const [field, rest] = part.type === 'refusal' ? ['refusal', {}] : ['text', { logprobs: [] }];
  const text = textAt(part, `/${field}`) ?? '';
  const events: Event[] = [
    { type: 'response.content_part.added', part: { ...part, [field]: '' } },
    ...pieces(text).map((delta) => ({ type: `response.${part.type}.delta`, delta, ...rest })),
    { type: `response.${part.type}.done`, [field]: text, ...rest },
    { type: 'response.content_part.done', part },
  ];
  return events.map((event) => ({ ...event, content_index: 0 }));
}

function argumentEvents(call: JsonObject): Event[] {
  const { field, event } = argumentsOf(call);
  const text = textAt(call, `/${field}`) ?? '';
  return [
    ...pieces(text).map((delta) => ({ type: `${event}.delta`, delta })),
    { type: `${event}.done`, name: call.name ?? '', [field]: text },
  ];
}

function argumentsOf({ type }: JsonObject): { field: string; event: string } {
  return type === 'custom_tool_call'
    ? { field: 'input', event: 'response.custom_tool_call_input' }
    : { field: 'arguments', event: 'response.function_call_arguments' };
}

export function numbered(events: Event[]): ServerEvent[] {
  return events.map((data, at) => ({ event: data.type, data: { ...data, sequence_number: at } }));
}

export function envelope(id: string, { body }: ModelRequest): JsonObject {
  return {
    id,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    status: 'in_progress',
    model: body.model ?? 'script',
    output: [],
    error: null,
    incomplete_details: null,
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    tool_choice: body.tool_choice ?? 'auto',
    tools: body.tools ?? [],
    usage: null,
  };
}
