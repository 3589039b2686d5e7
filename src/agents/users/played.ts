import { isObject } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Model, ModelReply, Question } from '../../core/own-model.ts';
import type { Fact, Role } from './part.ts';
import { type Draft, judgeDraft, type Verdict } from './played-mistakes.ts';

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
    const verdict = judgeDraft(draft, { knowledge, messages, mentions: changed ? [] : role.mentions });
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
