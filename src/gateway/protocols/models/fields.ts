import { atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';
import type { Message, Said, Stop, ToolCall } from '../../../core/model.ts';

// Forgiving readers for what a model server sent: a field of the wrong type reads as absent.

export function textAt(value: Json | undefined, pointer: string): string | undefined {
  const found = atPointer(value, pointer);
  return typeof found === 'string' ? found : undefined;
}

export function numberAt(value: Json | undefined, pointer: string): number | undefined {
  const found = atPointer(value, pointer);
  return typeof found === 'number' ? found : undefined;
}

export function objectsAt(value: Json | undefined, pointer: string): JsonObject[] {
  const found = atPointer(value, pointer);
  return Array.isArray(found) ? found.filter((item): item is JsonObject => isObject(item)) : [];
}

/** Content that is either text or a list of parts, as the text of its parts. */
export function contentAt(value: Json | undefined, pointer: string): string {
  const parts = objectsAt(value, pointer).flatMap((part) => textAt(part, '/text') ?? []);
  return textAt(value, pointer) ?? parts.join('\n');
}

/** Replaces what `contentAt` reads. Parts that are not text stay, and so does a cache mark on the last that is. */
export function writeContent(holder: JsonObject, key: string, text: string): void {
  const parts = objectsAt(holder, `/${key}`);
  const last = parts.findLast((part) => 'text' in part);
  // Anthropic refuses a text part that is empty.
  const kept = parts.flatMap((part) =>
    part === last && text ? [{ ...part, text }] : 'text' in part ? [] : [part],
  );
  holder[key] = last && kept.length > 0 ? kept : text;
}

/** Most servers send a tool call's arguments as JSON in a string; some send the object itself. */
export function toolArguments(value: Json | undefined): Json {
  if (typeof value !== 'string') return value ?? {};
  return value.trim() === '' ? {} : (parseJson(value) ?? value);
}

/** Whether a call's arguments are text that is not JSON. */
function isUnparsed({ arguments: given }: ToolCall): boolean {
  return typeof given === 'string' && parseJson(given) === undefined;
}

/** For a form that holds arguments as an object. Of those that do not parse, nothing is left. */
export function withParsedArguments<Reply extends Said>(said: Reply): Reply {
  return {
    ...said,
    toolCalls: said.toolCalls.map((call) => (isUnparsed(call) ? { ...call, arguments: {} } : call)),
  };
}

/** For a provider that withholds a call whose arguments do not parse, and says so. */
export function withoutUnparsedCalls<Reply extends Said>(said: Reply): Reply {
  if (!said.toolCalls.some(isUnparsed)) return said;
  const toolCalls = said.toolCalls.filter((call) => !isUnparsed(call));
  return { ...said, toolCalls, stop: said.stop ?? 'broken-arguments' };
}

/** An API's words for each way of stopping early. It is written with the first. */
export type StopWords = Partial<Record<Stop, readonly string[]>>;

export function readStop(words: StopWords, word: string | undefined): Pick<Said, 'stop'> {
  const stop = (Object.keys(words) as Stop[]).find((each) => words[each]?.includes(word ?? ''));
  return stop ? { stop } : {};
}

export function writeStop(words: StopWords, { stop }: Said): string | undefined {
  return stop && words[stop]?.[0];
}

/** Text in pieces of a few characters, as a model streams it. */
export function pieces(text: string): string[] {
  return text.match(/.{1,12}/gsu) ?? [];
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

export function assistantMessage(content: string, toolCalls: ToolCall[]): Message {
  return toolCalls.length > 0 ? { role: 'assistant', content, toolCalls } : { role: 'assistant', content };
}

/** No message for no text. */
export function textMessage(role: 'system' | 'user', content: string): Message[] {
  return content ? [{ role, content }] : [];
}

/** Where one reply of the model is several items, makes one message of them. */
export function joinedTurns(parts: readonly Message[]): Message[] {
  const messages: Message[] = [];
  for (const message of parts) {
    const last = messages.at(-1);
    if (last?.role === 'assistant' && message.role === 'assistant') {
      messages[messages.length - 1] = assistantMessage(
        [last.content, message.content].filter(Boolean).join('\n'),
        [...(last.toolCalls ?? []), ...(message.toolCalls ?? [])],
      );
    } else messages.push(message);
  }
  return messages;
}

/** Gives each tool result the name of the call that it answers, which most APIs leave out. */
export function withToolNames(messages: readonly Message[]): Message[] {
  const names = new Map<string | undefined, string>();
  return messages.map((message) => {
    for (const { id, name } of message.toolCalls ?? []) names.set(id, name);
    if (message.role !== 'tool') return message;
    return { ...message, name: message.name || (names.get(message.toolCallId) ?? '') };
  });
}
