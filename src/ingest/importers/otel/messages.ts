import { asText, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Message, ToolCall } from '../../../core/model.ts';
import { firstOf, listAt, objectOf, objectsIn, textOf, unpacked } from './span.ts';

// Instrumentations record messages in the conventions' form, or just as their provider's SDK had them.

const roles: Record<string, Message['role']> = {
  system: 'system',
  developer: 'system',
  user: 'user',
  human: 'user',
  assistant: 'assistant',
  model: 'assistant',
  ai: 'assistant',
  tool: 'tool',
  function: 'tool',
  'tool-response': 'tool',
};

/** A list of messages, one message, or bare text. Whatever names no role has this one. */
export function messagesOf(value: Json | undefined, role: Message['role']): Message[] {
  const given = unpacked(value);
  if (given === undefined || given === null || given === '') return [];
  const items = Array.isArray(given) ? given : [given];
  if (items.every(isMessage)) return objectsIn(items).flatMap((item) => messageOf(item, role));
  return messageOf({ content: value ?? null }, role);
}

function isMessage(item: Json): boolean {
  return isObject(item) && ('role' in item || 'parts' in item);
}

/** Each tool result inside a message becomes a message of its own. */
export function messageOf(raw: JsonObject, fallback: Message['role']): Message[] {
  const said = textOf(raw, 'role')?.toLowerCase().replace('messagerole.', '') ?? '';
  const role = Object.hasOwn(roles, said) ? (roles[said] ?? fallback) : fallback;
  const content = firstOf(raw, 'parts', 'content') ?? '';
  const parts = partsOf(content);
  const results = parts?.flatMap(resultIn) ?? [];
  const text = parts ? parts.flatMap(textIn).join('\n') : asText(content);
  if (role === 'tool' && results.length === 0)
    return [{ role, content: text, toolCallId: textOf(raw, 'tool_call_id', 'id') ?? '' }];
  const beside = [
    ...objectsIn(unpacked(raw.tool_calls)),
    ...objectsIn([unpacked(raw.function_call) ?? null]),
  ];
  const asked = [...beside, ...(parts?.filter(isCall) ?? [])].map(toolCallOf);
  // Some instrumentations give a call both among the parts and beside them.
  const toolCalls = asked.filter(({ id }, at) => !id || asked.findIndex((call) => call.id === id) === at);
  if (results.length > 0 && !text && toolCalls.length === 0) return results;
  return [...results, { role, content: text, ...(toolCalls.length > 0 && { toolCalls }) }];
}

/** Undefined for content that is JSON of the agent's own, such as a structured answer. */
function partsOf(content: Json): JsonObject[] | undefined {
  const list = unpacked(content);
  if (!Array.isArray(list)) return undefined;
  const parts = list.map((part) => (typeof part === 'string' ? { text: part } : objectOf(part)));
  const isKnown = (part: JsonObject): boolean =>
    isCall(part) || textIn(part).length + resultIn(part).length > 0;
  return typeof content !== 'string' || objectsIn(list).some(isKnown) ? parts : undefined;
}

function textIn(part: JsonObject): string[] {
  if (part.thought === true || !/^((in|out)put_)?text$/.test(textOf(part, 'type') ?? 'text')) return [];
  const text = firstOf(part, 'text', 'content');
  return typeof text === 'string' ? [text] : [];
}

const callKeys = ['function_call', 'functionCall', 'toolUse', 'server_tool_call'];

function isCall(part: JsonObject): boolean {
  return (
    isHosted(part) ||
    /^(tool[_-]call|tool_use|function_call)$/.test(String(part.type)) ||
    (String(part.type).endsWith('_call') && 'call_id' in part) ||
    firstOf(part, ...callKeys, 'tool.name') !== undefined
  );
}

/** Whether the model's provider ran it. In OpenAI's Responses, only a call that the agent must run has a `call_id`. */
function isHosted(part: JsonObject): boolean {
  const type = String(part.type);
  if (/^(server_tool_(call|use)|mcp_(tool_use|call))$/.test(type)) return true;
  if (/^(web_search|file_search|code_interpreter|image_generation)_call$/.test(type)) return true;
  return (type === 'tool-call' && part.providerExecuted === true) || firstOf(part, ...codeKeys) !== undefined;
}

const codeKeys = ['executable_code', 'executableCode'];

/** A call as a trace records it. */
export type TracedCall = ToolCall & { hosted?: true };

function toolCallOf(raw: JsonObject): TracedCall {
  const call = { ...raw, ...objectOf(firstOf(raw, 'function', 'custom', ...callKeys)) };
  const code = firstOf(raw, ...codeKeys);
  // A built-in tool has no name but its type.
  const builtIn = code ? 'code_execution' : textOf(call, 'type')?.replace(/_call$/, '');
  const given = firstOf(call, 'arguments', 'function.arguments', 'args', 'input', 'tool.args', 'action');
  return {
    id: textOf(call, 'call_id', 'id', 'toolCallId', 'toolUseId') ?? '',
    name: textOf(call, 'name', 'function.name', 'toolName', 'tool.name') ?? builtIn ?? 'unknown',
    arguments: unpacked(given) ?? code ?? raw.server_tool_call ?? null,
    ...(isHosted(raw) && { hosted: true }),
  };
}

function resultIn(part: JsonObject): Message[] {
  const inner = firstOf(part, 'function_response', 'functionResponse', 'toolResult');
  if (!inner && !/^(tool_call_response|tool[_-]result)$/.test(String(part.type))) return [];
  const result = { ...part, ...objectOf(inner) };
  const content = asText(firstOf(result, 'response', 'result', 'content', 'output') ?? '');
  return [
    {
      role: 'tool',
      content,
      toolCallId: textOf(result, 'id', 'tool_use_id', 'toolCallId', 'toolUseId') ?? '',
    },
  ];
}

/** Messages spread over attributes: OpenInference's `PREFIX.0.message.role`, and the early `PREFIX.0.role`. */
export function flatMessages(attributes: JsonObject, prefix: string, role: Message['role']): Message[] {
  if (typeof attributes[prefix] === 'string' && prefix.startsWith('gen_ai.')) return [];
  return listAt(attributes, prefix).flatMap((item) => {
    const message = without('message.', item);
    const parts = listAt(message, 'contents').map((part) => without('message_content.', part));
    const calls = listAt(message, 'tool_calls').map((call) => without('tool_call.', call));
    return messageOf({ ...message, content: message.content ?? parts, tool_calls: calls }, role);
  });
}

function without(prefix: string, record: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [
      key.startsWith(prefix) ? key.slice(prefix.length) : key,
      value,
    ]),
  );
}
