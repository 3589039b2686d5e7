import { z } from 'zod';
import type { Completion, Prompt } from '../core/model.ts';
import { count } from '../core/text.ts';
import { estimateTokens } from '../core/usage.ts';

/** An agent in a loop must be stopped before its record fills memory, whether or not the spec has limits. */
const defaultSteps = 50_000;
/** What a call's record takes apart from its bodies, so that housekeeping calls, which are not steps, also count. */
const callBytes = 2048;

/** `traffic` is in bytes, with its spelling in the spec. */
interface Limits {
  steps?: number;
  tokens?: number;
  traffic?: { bytes: number; text: string };
}

export const trafficLimits = {
  steps: z.int().min(1).describe(`The most calls to services and models. Default: ${defaultSteps}.`),
  tokens: z
    .int()
    .min(1)
    .describe(
      'The most model tokens, in and out. Where a reply gives no usage, four characters count as one token. Default: no limit.',
    ),
};

/** Counts a trial's steps, tokens and bytes, and stops an agent that passes a limit. */
export class Meter {
  /** The first limit that was passed, in words that can follow "the agent". */
  overLimit: string | undefined;
  /** Stops the agent. */
  onOverLimit: ((reason: string) => void) | undefined;
  readonly #limits: Limits;
  #steps = 0;
  #tokens = 0;
  #bytes = 0;

  constructor(limits: Limits = {}) {
    this.#limits = limits;
  }

  /** Counts a call, and says whether it may go on. */
  admit(): boolean {
    const { steps = defaultSteps } = this.#limits;
    if (++this.#steps > steps) this.#stop(`went over its limit of ${count(steps, 'step')}`);
    return !this.overLimit;
  }

  /** Counts a request or a reply, and says whether the trial may go on. */
  carry(bodyBytes: number): boolean {
    const { traffic } = this.#limits;
    this.#bytes += bodyBytes + callBytes / 2;
    if (traffic && this.#bytes > traffic.bytes) this.#stop(`went over limits.traffic (${traffic.text})`);
    return !this.overLimit;
  }

  spend(prompt: Prompt, { usage: { usd: _, ...buckets }, ...said }: Completion): void {
    const { tokens = Number.POSITIVE_INFINITY } = this.#limits;
    const counted = Object.values(buckets).reduce<number>((sum, amount) => sum + (amount ?? 0), 0);
    // Streams often come with no usage, and the limit must hold all the same.
    this.#tokens += counted || estimateTokens([prompt, said]);
    if (this.#tokens > tokens) this.#stop(`went over its limit of ${count(tokens, 'token')}`);
  }

  #stop(reason: string): void {
    this.overLimit ??= reason;
    this.onOverLimit?.(this.overLimit);
  }
}
