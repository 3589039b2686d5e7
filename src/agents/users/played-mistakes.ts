import type { Message } from '../../core/model.ts';
import { listed } from '../../core/text.ts';
import { mentions, questionsIn } from './asking.ts';

export interface Draft {
  message: string;
  done: boolean;
}

export type Verdict =
  | { type: 'message'; text: string }
  | { type: 'leave' }
  /** `what` can follow "the user". `advice` is for the model's next try. */
  | { type: 'mistake'; text: string; what: string; advice: string };

interface Briefing {
  /** All that the user was told in advance. */
  knowledge: string;
  messages: readonly Message[];
  /** What must have come up before the user may leave. */
  mentions: readonly string[];
}

/** What comes of a model's draft. Undefined stands for a reply that could not be read. */
export function judgeDraft(draft: Draft | undefined, briefing: Briefing): Verdict {
  const { knowledge, messages } = briefing;
  const mistake = (what: string, advice: string): Verdict => ({
    type: 'mistake',
    text: draft?.message ?? '',
    what,
    advice,
  });
  if (!draft || (!draft.message && !draft.done))
    return mistake(
      'gave no message that could be read',
      'Reply with JSON only, and put your words in "message".',
    );

  const { message, done } = draft;
  const reply = messages.at(-1)?.content ?? '';
  const questions = questionsIn(reply);
  const transcript = messages.map(({ content }) => content).join('\n');
  if (done && questions.length > 0 && !message)
    return mistake(
      'left while the agent was waiting for an answer',
      'The assistant has asked you something. Answer it.',
    );
  // Models often say "Yes, go ahead" and leave in one breath. The agent is owed that message.
  if (done && questions.length === 0) {
    const unsaid = briefing.mentions.filter((value) => !mentions(transcript, value));
    if (unsaid.length === 0) return { type: 'leave' };
    if (!unsaid.some((value) => mentions(message, value)))
      return mistake(
        `left before bringing up ${listed(unsaid)}`,
        `You are not done: you have not yet brought up ${listed(unsaid)}.`,
      );
  }

  const invented = inventedIn(message, `${knowledge}\n${transcript}`);
  if (invented.length > 0)
    return mistake(
      `made up ${listed(invented)}`,
      'Use no number, code or address that is not written here. If you lack one, say so.',
    );
  if (message === reply.trim())
    return mistake("repeated the agent's words", "Speak for yourself. Do not repeat the assistant's words.");
  // Saying it all again could have a sound agent do the job twice.
  if (questions.length === 0 && messages.at(-2)?.content.trim() === message)
    return mistake(
      'repeated its own last message',
      'Do not repeat yourself. If you have what you want, set "done" to true.',
    );
  return { type: 'message', text: message };
}

/** Email addresses, codes and numbers that the source lacks. A made-up name cannot be told from a word. */
function inventedIn(message: string, source: string): string[] {
  const numbersIn = (text: string): number[] =>
    (text.replace(/(?<=\d),(?=\d{3})/g, '').match(/\d+/g) ?? []).map(Number);
  // 19:00 may be said as 7 pm, and 40 as 40.00.
  const hours = [...source.matchAll(/\b(\d\d):\d\d/g)].map(([, hour]) => Number(hour) % 12 || 12);
  const known = new Set([0, ...numbersIn(source), ...hours]);
  const squeezed = (text: string): string => text.toLowerCase().replace(/[\s-]/g, '');
  const tokens = message.match(/[\w.+-]+@[\w-]+(\.[\w-]+)+|[a-z]+-?\d[a-z\d]*|\d+(,\d{3})*/gi) ?? [];
  return [...new Set(tokens)].filter((token) =>
    /^[\d,]+$/.test(token)
      ? numbersIn(token).some((number) => !known.has(number))
      : !squeezed(source).includes(squeezed(token)),
  );
}
