import { header, isEventStream } from '../../../core/headers.ts';
import { atPointer, type Json, parseJson } from '../../../core/json.ts';
import { placeholdersIn } from '../../../core/template.ts';
import { saidSoFar } from '../../stream.ts';
import { sentEvents } from '../../stream-events.ts';
import { filled, history } from '../encoding.ts';
import {
  type ChatTurn,
  contentText,
  type Preset,
  type Said,
  sentError,
  sentNo,
  withFields,
} from './preset.ts';

/** OpenAI's Chat Completions, streamed or not. */
export const openaiChat: Preset = {
  inputAt: '/messages',
  open: () => async (turn) => {
    const { text, headers } = await turn.post({ ...withFields({}, turn), messages: messagesOf(turn) });
    const said = chatText(text, isEventStream(headers));
    return said.problem ? { ...said, text: saidSoFar(text, header(headers, 'content-type')) } : said;
  },
};

/** Messages written for one turn, such as a system prompt and the input, get the earlier turns before the input. */
function messagesOf({ fields: { messages: own = history }, scope, messages }: ChatTurn): Json {
  const reads = (name: string) => (value: Json) => placeholdersIn(value).some((each) => each.name === name);
  if (!Array.isArray(own) || reads('messages')(own)) return filled(own, scope, messages);
  const earlier = messages.slice(0, -1).map(({ role, content }) => ({ role, content }));
  const inputAt = own.findLastIndex(reads('input'));
  return own.flatMap((item, at) => [...(at === inputAt ? earlier : []), filled(item, scope, messages)]);
}

export function chatText(body: string, streamed: boolean): Said {
  const failed = (problem: string): Said => ({ text: '', problem });
  const data = streamed ? sentEvents(body).map(({ text }) => text) : [body];
  const parts = data.map((text) => parseJson(text) ?? null);
  const error = parts.map((part) => atPointer(part, '/error')).find(Boolean);
  if (error) return failed(sentError(error));

  const choices = parts.flatMap((part) => atPointer(part, '/choices/0') ?? []);
  const messages = choices.flatMap((choice) => atPointer(choice, streamed ? '/delta' : '/message') ?? []);
  if (messages.length === 0) return sentNo('chat completion', body);
  if (streamed && parts.some((part, at) => part === null && data[at] !== '[DONE]'))
    return failed('sent an event that is not JSON');
  if (streamed && !data.includes('[DONE]') && !choices.some((choice) => atPointer(choice, '/finish_reason')))
    return failed('ended its stream with neither a finish_reason nor [DONE]');
  return { text: messages.map((message) => contentText(atPointer(message, '/content'))).join('') };
}
