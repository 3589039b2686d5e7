import type { Json } from './json.ts';
import type { Flaw } from './model.ts';

/** A fault that changed what the agent received, or when. */
export interface FaultHit {
  step: number;
  kind: string;
  service: string;
  name: string;
  /** Which call of that name to that service, from 1. */
  occurrence: number;
}

/** What a pinned call must have besides its name. `*` stands for any text. */
export type Narrowing = {
  /** Writes that must all be in the transaction that it commits. */
  commits?: string[];
  /** Arguments, compared as text. */
  with?: Record<string, string | number | boolean>;
  /** Arguments that it must not have. */
  without?: string[];
  /** The names of all its arguments. Until such a call is made, one with more arguments gets the fault too. */
  arguments?: string[];
};

/** One exact fault. Step numbers shift when an agent changes, so they never address one. */
export type Pin = Narrowing & {
  kind: string;
  service: string;
  /** A call's name, in which `*` stands for any text. */
  name: string;
  /** Which call that fits, from 1. */
  occurrence: number;
  /** The kind's own options, such as `status`. */
  [option: string]: Json;
};

export interface FaultCounts {
  /** Calls that some configured fault applied to. Each advanced its service's fault chain by one step. */
  calls: number;
  delivered: number;
  /** Calls hit by a fault that began at an earlier call. They do not advance the chain. */
  followOn: number;
}

/** The faults that a trial met. */
export interface TrialFaults {
  faults: FaultHit[];
  faultCounts: FaultCounts;
  /** Where the spec lists its faults: the places in `faults.use` of those that applied to some call, drawn or not. */
  faultsInReach?: number[];
  /** Where the spec has services that a tool could call: the tools inside the agent that ran and called none. */
  selfContained?: string[];
  /** How many of the model's own replies had each flaw, with no fault of ours. */
  flaws?: Partial<Record<Flaw, number>>;
  /** Under the environment stress: how many tool replies were spelt another way. */
  respelt?: number;
}

/** What a fault can do to the agent itself. One that is killed is then started again. */
export type AgentFate = 'killed' | 'asked-again';

/** The fault that a step met. */
export interface StepFault {
  fault: string | null;
  /** True when the fault began at an earlier call. */
  followOn: boolean;
  /** True when the environment stress spelt its reply another way. */
  respelt?: true;
  /** True for a write that `lost-response` could have struck. */
  losable?: true;
  agentWas?: AgentFate;
  /** True for a call that was kept from its service until others had finished. */
  overtaken?: true;
}

/** Whether a step's fault ended the agent's processes, so that the steps after it are those of a restart. */
export function killsAgent(fault: string | null): boolean {
  return fault === 'crash' || fault === 'crash-after-write';
}
