import { asText, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Message, Tool } from '../../../core/model.ts';
import { flatMessages, messageOf, messagesOf } from './messages.ts';
import { firstOf, listAt, objectOf, objectsIn, type Span, textOf, unpacked } from './span.ts';

// What went into a span and what came out, wherever its convention keeps that.

/** The messages that a model or an agent was given. */
export function inputOf(span: Span): Message[] {
  const all = withDetails(span);
  const request = objectOf(unpacked(firstOf(all, 'gcp.vertex.agent.llm_request', 'ai.prompt')));
  const messages = firstFound(
    () => messagesOf(firstOf(all, 'gen_ai.input.messages', 'ai.prompt.messages'), 'user'),
    () => flatMessages(all, 'llm.input_messages', 'user'),
    () => flatMessages(all, 'gen_ai.prompt', 'user'),
    () => messagesOf(all['gen_ai.prompt'], 'user'),
    () => messageEvents(span),
    () => messagesOf(firstOf(request, 'contents', 'messages', 'prompt'), 'user'),
  );
  return [...messagesOf(all['gen_ai.system_instructions'], 'system'), ...messages];
}

/** The messages that it gave back. */
export function outputOf(span: Span): Message[] {
  const all = withDetails(span);
  const choices = span.events.filter(({ name }) => name === 'gen_ai.choice');
  const text = firstOf(all, 'ai.response.text', 'ai.response.object', 'ai.result.text');
  const calls = firstOf(all, 'ai.response.toolCalls', 'ai.result.toolCalls');
  return firstFound(
    () => messagesOf(firstOf(all, 'gen_ai.output.messages', 'gen_ai.output'), 'assistant'),
    () => flatMessages(all, 'llm.output_messages', 'assistant'),
    () => flatMessages(all, 'gen_ai.completion', 'assistant'),
    () => messagesOf(all['gen_ai.completion'], 'assistant'),
    () => choices.flatMap(({ attributes }) => choiceOf(attributes)),
    () => messagesOf(objectOf(unpacked(all['gcp.vertex.agent.llm_response'])).content, 'assistant'),
    () => ((text ?? calls) ? messageOf({ content: text ?? '', tool_calls: calls ?? [] }, 'assistant') : []),
  );
}

/** The free-form input or output of a chain or an agent, as text. Undefined if it is a structure with no clear text. */
export function plainOf({ attributes }: Span, side: 'input' | 'output'): string | undefined {
  const keys = [`${side}.value`, `traceloop.entity.${side}`, `langfuse.observation.${side}`];
  const written = firstOf(attributes, ...keys, ...(side === 'output' ? ['final_result'] : []));
  const value = unpacked(written);
  if (value === undefined || typeof value !== 'object') return value?.toString();
  const named =
    side === 'input' ? ['input', 'question', 'query', 'task', 'prompt'] : ['output', 'answer', 'result'];
  return textOf(objectOf(value), ...named);
}

export function toolsOf({ attributes }: Span): Tool[] {
  const definitions = [
    ...objectsIn(unpacked(attributes['gen_ai.tool.definitions'])),
    ...listAt(attributes, 'llm.tools').map((tool) => objectOf(unpacked(tool['tool.json_schema']))),
    ...listAt(attributes, 'llm.request.functions'),
  ];
  return definitions.map((definition) => {
    const tool = { ...definition, ...objectOf(definition.function) };
    const parameters = unpacked(firstOf(tool, 'parameters', 'input_schema')) ?? null;
    return { name: textOf(tool, 'name') ?? '', description: textOf(tool, 'description') ?? '', parameters };
  });
}

export interface ToolUse {
  id: string;
  name: string;
  /** Null where the trace leaves them out. */
  arguments: Json;
  result: string | undefined;
}

export function toolUseOf({ name, attributes, events }: Span): ToolUse {
  const event = (wanted: string): JsonObject => events.find((one) => one.name === wanted)?.attributes ?? {};
  const given = unpacked(
    firstOf(attributes, 'gen_ai.tool.call.arguments', 'gen_ai.tool.args', 'gen_ai.tool.arguments') ??
      firstOf(attributes, 'gcp.vertex.agent.tool_call_args', 'ai.toolCall.args', 'ai.toolCall.input') ??
      firstOf(attributes, 'tool_arguments', 'input.value', 'traceloop.entity.input') ??
      event('gen_ai.tool.message').content,
  );
  const result =
    firstOf(attributes, 'gen_ai.tool.call.result', 'gen_ai.output', 'gcp.vertex.agent.tool_response') ??
    firstOf(attributes, 'ai.toolCall.result', 'ai.toolCall.output', 'tool_response', 'output.value') ??
    firstOf(attributes, 'traceloop.entity.output') ??
    event('gen_ai.choice').message;
  return {
    id: textOf(attributes, 'gen_ai.tool.call.id', 'tool_call.id', 'tool.id', 'ai.toolCall.id') ?? '',
    name:
      textOf(attributes, 'gen_ai.tool.name', 'tool.name', 'ai.toolCall.name', 'traceloop.entity.name') ??
      name.replace(/^(execute_tool|tools\/call) |\.tool$/, ''),
    arguments: byKeyword(given) ?? given ?? null,
    result: result === undefined ? undefined : asText(result),
  };
}

/** Python's instrumentations record a function's call as `{ args, kwargs }`. */
function byKeyword(given: Json | undefined): Json | undefined {
  return isObject(given) && Array.isArray(given.args) && given.args.length === 0 ? given.kwargs : undefined;
}

/** The conventions allow the content in an event, in place of the span itself. */
function withDetails({ attributes, events }: Span): JsonObject {
  const details = events.filter(({ name }) => /^gen_ai\.(client\.inference\.|content\.)/.test(name));
  return Object.assign({}, ...details.map((event) => event.attributes), attributes);
}

/** Up to version 1.36 of the conventions, each message was an event. */
function messageEvents({ events }: Span): Message[] {
  return events.flatMap(({ name, attributes }) => {
    const role = /^gen_ai\.(system|user|assistant|tool)\.message$/.exec(name)?.[1] as
      | Message['role']
      | undefined;
    return role ? bodyOf(eventBody(attributes), role) : [];
  });
}

function choiceOf(attributes: JsonObject): Message[] {
  const body = eventBody(attributes);
  const message = unpacked(body.message);
  const isWhole = isObject(message) && ['role', 'content', 'tool_calls'].some((key) => key in message);
  return bodyOf(
    isWhole ? { ...body, ...message } : { ...body, content: body.message ?? body.content ?? null },
    'assistant',
  );
}

function eventBody(attributes: JsonObject): JsonObject {
  return { ...attributes, ...objectOf(unpacked(attributes['gen_ai.event.content'])) };
}

/** With the capture of content turned off, the events are still sent, but empty. */
function bodyOf(body: JsonObject, role: Message['role']): Message[] {
  if (firstOf(body, 'content', 'tool_calls') === undefined) return [];
  return messageOf(isMessageBody(body.content) ? objectOf(body.content) : body, role);
}

function isMessageBody(content: Json | undefined): boolean {
  return isObject(content) && 'parts' in content;
}

function firstFound(...places: (() => Message[])[]): Message[] {
  for (const look of places) {
    const messages = look();
    if (messages.length > 0) return messages;
  }
  return [];
}
