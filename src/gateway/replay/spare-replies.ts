import type { Call } from '../../core/call.ts';
import type { Message } from '../../core/model.ts';
import type { Step } from '../../core/step.ts';
import { modelApiFor } from '../protocols/models/index.ts';
import { recordRequest } from '../recording.ts';
import { type Alias, patternOf } from './aliases.ts';
import type { Translator } from './translator.ts';

/** Reasoning that the provider has signed or encrypted, and checks when it is sent back. */
const sealedReasoning = /"(signature|encrypted_content|thought_?[sS]ignature)": ?"[^"]/;

/** A model's recorded replies, for a live trial that makes the same requests apart from ids and times. */
export class SpareReplies {
  readonly #left: Set<Step>;
  readonly #translator: Translator;

  constructor(steps: readonly Step[], translator: Translator) {
    this.#left = new Set(steps);
    this.#translator = translator;
  }

  /** The first step that made this request and is not used up. */
  find(call: Call): Step | undefined {
    const messages = call.prompt?.messages ?? [];
    // The name of a model may look like an id, and an agent may turn to another after a fault.
    const near = [...this.#left].filter(
      ({ service, name, prompt }) =>
        service === call.service &&
        name === call.name &&
        prompt?.model === call.prompt?.model &&
        prompt?.messages.length === messages.length,
    );
    if (near.length === 0) return undefined;
    const compare = this.#translator.asked(call);
    for (const step of near) {
      const comparison = compare(step);
      if (comparison.differences.length > 0) continue;
      if (comparison.aliases.some((alias) => isMeant(alias, messages))) continue;
      if (!isTranslatable(step, call) && step.request?.body !== recordRequest(call.request).body) continue;
      this.#translator.learn(comparison);
      return step;
    }
    return undefined;
  }

  /** An agent that has had a reply and asks again wants another. */
  spend(step: Step): void {
    this.#left.delete(step);
  }
}

/** False where part of the conversation is out of our reach, and would keep the record's ids. */
function isTranslatable({ real }: Step, { request }: Call): boolean {
  return !modelApiFor(request)?.afterRewrite && !sealedReasoning.test(real?.body ?? '');
}

/**
 * Whether a difference only looks like an id or a time. A replay is known to repeat its record, but a live trial may have
 * read another date, or its model may have chosen another value.
 */
function isMeant({ old, now, made }: Alias, messages: readonly Message[]): boolean {
  if (made === 'place') return false;
  if (made === 'time' && !couldBeClock(old, now)) return true;
  const pattern = new RegExp(patternOf(now));
  const first = messages.find(
    ({ content, toolCalls = [] }) =>
      pattern.test(content) || toolCalls.some((call) => pattern.test(JSON.stringify(call.arguments))),
  );
  return first?.role === 'assistant';
}

const minuteMs = 60_000;

/** Two readings of a clock are close together, or else exact to the second, as no date or appointment is. */
function couldBeClock(old: string, now: string): boolean {
  const moments = [old, now].map(momentOf);
  const [a = 0, b = 0] = moments;
  // A duration.
  if (moments.every(Number.isNaN)) return true;
  const allowedMs = moments.some((ms) => ms % minuteMs !== 0) ? 60 * minuteMs : 2 * minuteMs;
  return Math.abs(a - b) <= allowedMs;
}

function momentOf(text: string): number {
  const [, seconds] = /^(1\d{9})[\d.]*$/.exec(text) ?? [];
  if (seconds) return Number(seconds) * 1000;
  if (/^\d\d:\d\d:/.test(text)) return Date.parse(`1970-01-01T${text}Z`);
  // `Date.parse` reads a year into a bare number, and does not know that the day may come first.
  if (/^[\d.]+ ?[a-z]*$/.test(text)) return Number.NaN;
  return Date.parse(text) || Date.parse(text.replace(/^(\d\d?)\/(\d\d?)/, '$2/$1'));
}
