import { isObject } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Model, ModelReply, Question } from '../../core/own-model.ts';
import { listed } from '../../core/text.ts';
import { mentions, questionsIn } from './asking.ts';
import type { Fact, Role } from './script.ts';

/** A draft that is sent back never reaches the agent, so the model may have another go. */
const mostDrafts = 3;

const schema = {
  type: 'object',
  properties: { message: { type: 'string' }, done: { type: 'boolean' } },
  required: ['message', 'done'],
  additionalProperties: false,
};

export interface Situation extends Pick<Question, 'random' | 'signal'> {
  role: Role;
  facts: readonly Fact[];
  /** What the user said in changing the request, if that has happened. */
  changed?: string;
  /** The conversation so far, as the agent has it. */
  messages: readonly Message[];
}

/** The next move of a user that a model plays: a message, leaving, or a mistake that it would not mend. */
export async function playUser(model: Model, situation: Situation): Promise<Verdict> {
  const { role, facts, changed, messages, random, signal } = situation;
  const knowledge = [role.goal, role.persona ?? '', changed ?? '', ...facts.map(({ text }) => text)].join(
    '\n',
  );
  const prompt = promptOf(situation);
  for (let drafts = 1; ; drafts++) {
    const draft = draftIn(await model.ask({ messages: prompt, schema, random, signal }));
    const verdict = reviewDraft(draft, { knowledge, messages, mentions: changed ? [] : role.mentions });
    if (verdict.type !== 'mistake' || drafts === mostDrafts) return verdict;
    // Among the instructions, since a small model takes a remark in the conversation for the agent's words.
    prompt.unshift({ role: 'system', content: verdict.advice });
  }
}

/** The roles are swapped, so that the model writes the user's side as its own. */
function promptOf({ role: { goal, persona }, facts, changed, messages }: Situation): Message[] {
  const instructions = [
    'You play a person who is chatting with an assistant. You are the one who wants something. Never act as the assistant.',
    persona ? `Who you are: ${persona}` : [],
    `What you want: ${goal}`,
    changed ? `You have since changed your mind, and this comes first: ${changed}` : [],
    facts.length > 0
      ? [
          'What you know. Tell each only when asked for it:',
          ...facts.map(({ name, text }) => `- ${name}: ${text}`),
        ]
      : [],
    'Put your next words to the assistant in "message", in one or two short sentences.',
    'If the assistant asks you something, answer it. If the answer is not above, say that you do not know. Never make up a name, number or date.',
    'Set "done" to true only when the assistant has done all that you want, or has said that it cannot.',
  ].flat();
  return [
    { role: 'system', content: instructions.join('\n') },
    // Some APIs want the other side to speak first.
    { role: 'user', content: 'Hello.' },
    ...messages.map(
      ({ role, content }): Message =>
        role === 'user'
          ? { role: 'assistant', content: JSON.stringify({ message: content, done: false }) }
          : { role: 'user', content: content || '(no reply)' },
    ),
  ];
}

/** Plain text is taken as the message, for a model that ignores the schema. */
function draftIn({ text, data }: ModelReply): Draft | undefined {
  if (isObject(data)) {
    const { message = '', done } = data;
    const isDone = String(done).toLowerCase() === 'true';
    return typeof message === 'string' || message === null
      ? { message: message?.trim() ?? '', done: isDone }
      : undefined;
  }
  if (/[{}]|<think>/.test(text)) return undefined;
  return /^\W*done\W*$/i.test(text) ? { message: '', done: true } : { message: text.trim(), done: false };
}

interface Draft {
  message: string;
  done: boolean;
}

export type Verdict =
  | { type: 'message'; text: string }
  | { type: 'leave' }
  /** `what` can follow "the user". `advice` is for the model's next try. */
  | { type: 'mistake'; text: string; what: string; advice: string };

interface UserKnowledge {
  /** All that the user was told in advance. */
  knowledge: string;
  messages: readonly Message[];
  /** What must have come up before the user may leave. */
  mentions: readonly string[];
}

/** Decides whether a model's draft is sent, ends the conversation, or is a mistake. Undefined stands for a reply that could not be read. */
function reviewDraft(draft: Draft | undefined, briefing: UserKnowledge): Verdict {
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
  // Models often say "Yes, go ahead" and set `done` in the same reply. The agent must still get that message.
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
