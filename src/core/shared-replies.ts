import type { Usage } from './usage.ts';

/** How long a model took over one reply, in milliseconds from when it was asked. */
export interface Pace {
  headersMs?: number;
  /** To the first piece of the body. */
  firstMs?: number;
  endMs?: number;
}

/** Only on the model calls of a run that shares replies. */
export interface StepSharing {
  /** The id of the trial that paid for this reply, if another did. */
  shared?: string;
  /** On a call that this trial paid for. */
  pace?: Pace;
}

/** The calls that really went to the agent's model, and what they used. */
export interface Paid {
  modelCalls: number | null;
  usage: Usage;
}

/** Only on a trial some of whose model calls were answered by another trial's reply, or by a fault. */
export interface TrialSharing {
  /** Its part of the bill. Its `usage` and `resources` are what it would have taken alone. */
  paid?: Paid & { sharedCalls: number };
}
