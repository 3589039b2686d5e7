import { z } from 'zod';
import type { Completion, Prompt } from '../core/model.ts';
import { count } from '../core/text.ts';
import { estimateTokens } from '../core/usage.ts';

export const trafficLimits = {
  steps: z.int().min(1).describe('The most calls that it may make in one trial.'),
  tokens: z.int().min(1).describe('The most model tokens, in and out, that it may use in one trial.'),
};

/** Stops an agent that is going round in circles. */
export class Meter {
  readonly #limits: { steps?: number; tokens?: number };
  readonly #over = new AbortController();
  #steps = 0;
  #tokens = 0;

  constructor(limits: { steps?: number; tokens?: number } = {}) {
    this.#limits = limits;
  }

  /** Aborts when a limit is passed, with a reason that can follow "the agent". */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  /** Counts a call, and says whether it may go on. */
  admit(): boolean {
    const { steps = Number.POSITIVE_INFINITY } = this.#limits;
    if (++this.#steps > steps) this.#over.abort(`went over its limit of ${count(steps, 'step')}`);
    return !this.signal.aborted;
  }

  spend(prompt: Prompt, { usage: { usd: _, ...buckets }, ...said }: Completion): void {
    const { tokens = Number.POSITIVE_INFINITY } = this.#limits;
    const counted = Object.values(buckets).reduce<number>((sum, amount) => sum + (amount ?? 0), 0);
    // Streams often come with no usage, and the limit must hold all the same.
    this.#tokens += counted || estimateTokens([prompt, said]);
    if (this.#tokens > tokens) this.#over.abort(`went over its limit of ${count(tokens, 'token')}`);
  }
}
