import { asText } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { ReadStep, Step } from '../../core/step.ts';
import { receivedText, shownStep } from './shown-step.ts';

/** A message, with the step at which it first shows. */
export interface StepMessage extends Message {
  step: number;
  /** True on the first message of a prompt that does not carry on from the one before. */
  afresh?: true;
  /** In a trial of several turns: true if it passed between the agent and its model, and the user never saw it. */
  inner?: true;
}

/** Every message once. Each prompt repeats the history, so their total size grows with the square of the steps. */
export function conversationOf(steps: readonly ReadStep[]): StepMessage[] {
  if (steps.some(({ prompt }) => prompt))
    return steps.some(({ kind }) => kind === 'reply' || kind === 'user')
      ? fromTurns(steps)
      : fromPrompts(steps);
  return steps.flatMap((step) => (step.kind === 'tool' ? toolReply(step) : messagesIn(step)));
}

function fromPrompts(steps: readonly Step[]): StepMessage[] {
  const said: StepMessage[] = [];
  let history: Message[] = [];
  let asked = 0;
  for (const step of steps) {
    if (!step.prompt) continue;
    const { messages } = step.prompt;
    const firstChanged = history.findIndex((old, i) => !isSame(old, messages[i]));
    const kept = firstChanged < 0 ? history.length : firstChanged;
    for (const [i, message] of messages.slice(kept).entries())
      said.push({ ...message, step: step.index, ...(i === 0 && kept < asked && { afresh: true }) });
    const answer = messagesIn(step);
    said.push(...answer);
    history = [...messages, ...answer];
    asked = messages.length;
  }
  return said;
}

/**
 * What the user and the agent said to each other is taken from their own steps. A prompt adds only what was not said
 * before, since an agent may build it anew at each turn, from the replies that it gave and not from its model's text.
 */
function fromTurns(steps: readonly Step[]): StepMessage[] {
  const said: StepMessage[] = [];
  const known = new Set<string>();
  const say = (message: StepMessage): void => {
    said.push(message);
    known.add(gistOf(message));
  };
  let asked: readonly Message[] = [];
  for (const step of steps) {
    const { messages = [] } = step.prompt ?? {};
    const lastAnswer = messages.findLastIndex(({ role }) => role === 'assistant');
    const isRetry = messages.length === asked.length && messages.every((each, i) => isSame(each, asked[i]));
    for (const [i, message] of messages.entries()) {
      // Two calls may get the same result, so a result is told by its place.
      const isNew = message.role === 'tool' ? i > lastAnswer && !isRetry : !known.has(gistOf(message));
      if (isNew) say({ ...message, step: step.index, inner: true });
    }
    if (step.prompt) asked = messages;
    for (const message of messagesIn(step)) {
      const last = said.at(-1);
      // A model's text that went to the user as it was is shown once, as the reply.
      if (step.kind === 'reply' && last?.inner && gistOf(last) === gistOf(message)) said.pop();
      say(step.completion ? { ...message, inner: true } : message);
    }
  }
  return said;
}

function messagesIn({ index: step, kind, completion, arguments: given }: Step): StepMessage[] {
  if (completion)
    return [{ step, role: 'assistant', content: completion.text, toolCalls: completion.toolCalls }];
  if (kind === 'user') return [{ step, role: 'user', content: asText(given) }];
  return kind === 'reply' ? [{ step, role: 'assistant', content: asText(given) }] : [];
}

/** A reply that was lost is no part of the conversation. */
function toolReply(step: ReadStep): StepMessage[] {
  const { index, name, delivered } = step;
  const shown = shownStep(step);
  const body = delivered && !delivered.encoding && shown.wire !== 'socket' ? delivered.body : undefined;
  const content = receivedText(shown) ?? body;
  return content === undefined ? [] : [{ step: index, role: 'tool', name, content }];
}

function gistOf({ role, content, toolCalls = [] }: Message): string {
  return JSON.stringify([role, content.trim(), toolCalls.map((call) => [call.name, call.arguments])]);
}

function isSame(a: Message, b: Message | undefined): boolean {
  return (
    b !== undefined &&
    a.role === b.role &&
    a.content === b.content &&
    (!(a.toolCalls ?? b.toolCalls) || gistOf(a) === gistOf(b))
  );
}
