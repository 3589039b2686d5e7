import type { Pin } from './faults.ts';

/** What could have happened to a call. */
export interface Exposure {
  effect: 'read' | 'write' | 'none';
  /** Places in the list of faults that the probe tries. */
  faults: number[];
  /** The same for calls that the agent made in parallel. */
  group?: number;
}

/** A call of a passing trial, with the faults to try on it. */
export interface ProbeCall {
  step: number;
  service: string;
  name: string;
  effect: Exposure['effect'];
  /** `label` is the kind, with its options where the spec has that kind twice. */
  faults: { label: string; pin: Pin }[];
  /** On the first of a group of parallel calls, if it has too many orders to try them all. */
  largeGroup?: { calls: number; ordersTried: number };
}

/** What is to be tried on forks of a passing trial. */
export interface Agenda {
  calls: ProbeCall[];
  /** Passes that it takes for a fault to count as survived. */
  tries: number;
  /** The likelihood ratio that it takes to blame one. */
  odds: number;
  /** After a fault: a digest of what the service and the agent did about it. */
  course?: string;
}

/** How a probe was set up. */
export interface ProbeSettings {
  depth: number;
  tries: number;
  /** The kinds of fault that it was to try, each with what a call must have for it to apply. */
  kinds: { kind: string; needs?: string }[];
  /** Those that it leaves out unless the spec lists them. */
  unlisted: string[];
}

/** `idle`: the call was made and the fault found nothing to change, as `empty` does in an empty reply. */
export type Firing = 'fired' | 'idle' | 'missed';

/** A trial's part in a probe. These alone give the probe's table. */
export interface ProbeMark {
  /** Absent from a clean trial. A fork with no `fault` is a control. */
  fork?: { of: string; step: number; fault: string | null; firing: Firing };
  agenda?: Agenda;
}

/** Only on the trials of a probe. */
export interface TrialProbe {
  probe?: ProbeMark;
}

/** Only on the steps of a probe. */
export interface StepProbe {
  /** In a trial that a probe may fork, on each call that met no fault. */
  exposure?: Exposure;
}
