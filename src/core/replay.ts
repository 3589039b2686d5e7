import type { Json } from './json.ts';

/** Where a replay stopped doing what the record says. */
export interface Divergence {
  /** In the record. One past its last step, for a call after its end. */
  step: number;
  /**
   * Another call, or other arguments; one more; one fewer; another order; a service that answered a write otherwise;
   * or the same calls, and other changes to tables, keys or files.
   */
  type: 'changed' | 'extra' | 'missing' | 'order' | 'service' | 'state';
  expected: string;
  got: string;
}

/** How closely a trial kept to its record. */
export interface Fidelity {
  liveFrom: number | null;
  /** The first, after which nothing is a reproduction. */
  divergence: Divergence | null;
  /** Lesser differences, as whole sentences. */
  notes: string[];
}

/** Only on a trial that replay, explain or a probe ran. */
export interface TrialReplay {
  /** Its plan, without the task and any recorded steps. It is kept because no seed can make it again. */
  plan?: Json;
  /** On a trial that replayed another: how closely it kept to that record. */
  replay?: Fidelity;
}

/** Only on the steps of a replay. */
export interface StepReplay {
  /** True when the reply came from an earlier trial's record. */
  replayed?: true;
}
