import { z } from 'zod';
import { count } from '../core/text.ts';
import type { Usage } from '../core/trial.ts';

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

  spend({ usd: _, ...buckets }: Usage): void {
    const { tokens = Number.POSITIVE_INFINITY } = this.#limits;
    for (const amount of Object.values(buckets)) this.#tokens += amount ?? 0;
    if (this.#tokens > tokens) this.#over.abort(`went over its limit of ${count(tokens, 'token')}`);
  }
}
