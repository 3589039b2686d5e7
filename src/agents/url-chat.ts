import { asText, atPointer, type Json, parseJson } from '../core/json.ts';
import { clipped } from '../core/text.ts';
import { sentEvents } from './stream-events.ts';

/** The text of an OpenAI-compatible chat reply, or what is wrong with it. */
export function chatText(body: string, streamed: boolean): { text: string } | { problem: string } {
  const data = streamed ? sentEvents(body).map(({ text }) => text) : [body];
  const parts = data.map((text) => parseJson(text) ?? null);
  const error = parts.map((part) => atPointer(part, '/error')).find(Boolean);
  if (error)
    return { problem: `sent an error: ${clipped(asText(atPointer(error, '/message') ?? error), 200)}` };

  const choices = parts.flatMap((part) => atPointer(part, '/choices/0') ?? []);
  const messages = choices.flatMap((choice) => atPointer(choice, streamed ? '/delta' : '/message') ?? []);
  if (messages.length === 0) return { problem: `sent no chat completion: ${clipped(body.trim(), 200)}` };
  if (streamed && parts.some((part, at) => part === null && data[at] !== '[DONE]'))
    return { problem: 'sent an event that is not JSON' };
  if (streamed && !data.includes('[DONE]') && !choices.some((choice) => atPointer(choice, '/finish_reason')))
    return { problem: 'ended its stream with neither a finish_reason nor [DONE]' };
  return { text: messages.map((message) => textOf(atPointer(message, '/content'))).join('') };
}

function textOf(content: Json | undefined): string {
  if (Array.isArray(content)) return content.map((part) => textOf(atPointer(part, '/text'))).join('');
  return typeof content === 'string' ? content : '';
}
