import { asText, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Message } from '../../../core/model.ts';
import { messageOf, type TracedCall } from '../otel/messages.ts';

// A span's input and output are whatever a function took and gave: often a provider's reply or LangChain's messages.

/** An input as text: the message, where it is only one from the user. */
export function questionIn(input: Json): string | undefined {
  const [only, other] = chatIn(input).filter(({ role }) => role !== 'system');
  return only?.role === 'user' && !other && only.content ? only.content : wordsOf(input);
}

/** An output as text. Of a conversation, only the last message is the answer, and no check may find the rest in it. */
export function answerIn(output: Json): string | undefined {
  return replyIn(output)?.content ?? wordsOf(output);
}

/** The assistant's message that an output ends with. */
export function replyIn(output: Json): Message | undefined {
  const choices = isObject(output) ? (output.choices ?? output.generations) : output;
  const [choice] = Array.isArray(choices) ? choices.flat() : [];
  const last = chatIn(isObject(choice) && choice.message ? [choice.message] : output).at(-1);
  return last?.role === 'assistant' ? last : undefined;
}

/** The tool calls in a model's output, which may also be the items of OpenAI's Responses. */
export function callsIn(output: Json): TracedCall[] {
  const items = isObject(output) ? (output.output ?? output.content) : output;
  const reply =
    replyIn(output) ?? messageOf({ content: Array.isArray(items) ? items : [] }, 'assistant').at(-1);
  return reply?.toolCalls ?? [];
}

/** LangGraph gives each message a random id, which would make a task of every repeat. */
export function withoutMessageIds(input: Json): Json {
  if (!isObject(input) || !Array.isArray(input.messages)) return input;
  const bare = (message: Json): Json =>
    isObject(message) && typeof message.id === 'string'
      ? Object.fromEntries(Object.entries(message).filter(([key]) => key !== 'id'))
      : message;
  return { ...input, messages: input.messages.map(bare) };
}

/** One that is only `{ question: "…" }` is its one value. */
function wordsOf(value: Json): string | undefined {
  const [only, ...others] = isObject(value) ? Object.values(value) : [];
  return value === null ? undefined : asText(typeof only === 'string' && others.length === 0 ? only : value);
}

/** Empty unless the value is nothing but messages. */
function chatIn(value: Json): Message[] {
  const held = isObject(value) && Object.keys(value).length === 1 ? (value.messages ?? value) : value;
  const items = [held].flat().filter((item) => !isObject(item) || item.type !== 'reasoning');
  const messages = items.map(messageIn).filter((message) => message !== undefined);
  return messages.length < items.length ? [] : messages.flatMap((message) => messageOf(message, 'user'));
}

/** LangChain calls a role a type, and serialises a message's fields as `kwargs`. */
function messageIn(item: Json): JsonObject | undefined {
  const fields = isObject(item) && isObject(item.kwargs) ? item.kwargs : item;
  if (!isObject(fields) || !('content' in fields)) return undefined;
  const role = fields.role ?? fields.type;
  const isRole = typeof role === 'string' && /^(system|developer|user|human|assistant|ai|tool)$/.test(role);
  return isRole ? { ...fields, role } : undefined;
}
