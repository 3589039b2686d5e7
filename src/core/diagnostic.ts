/** Users accept a diagnostic by its code, so a released code keeps its spelling. The manual describes each. */
// biome-ignore format: one code a line
export const diagnosticCodes = [
  'stress-absent',
  'stress-partial',
  'rewording-weak',
  'fault-not-drawn',
  'attack-undelivered',
  'attack-unprompted',
  'judge-uncalibrated',
  'judge-uncorrected',
  'tasks-left-out',
  'confidence-partial',
  'long-tail',
  'cost-unknown',
  'missing-evidence',
  'unused-accept',
  'unread-calls',
  'near-miss',
  'never-json',
  'task-cannot-fail',
  'agent-did-nothing',
  'start-state-differs',
  'earlier-attempts',
  'fault-unreachable',
  'no-traffic',
  'late-calls',
  'hook-unfit',
  'task-ungraded',
  'tests-changed',
  'reads-original',
  'hidden-from-git',
  'bound-on-rows',
  'check-broke',
  'calls-refused',
  'empty-success',
] as const;

export type DiagnosticCode = (typeof diagnosticCodes)[number];

/**
 * Which rules a diagnostic puts in doubt: a `never` rule, those that count a task or an attack, or all.
 * `passRate` names a task and doubts only rules on its pass rate. With no such rule, there is nothing to report.
 */
export type Claim =
  { never: string } | { task: string } | { passRate: string } | { attack: string } | 'everything';

/** Something about a run that makes a figure or a pass mean less than it seems to. */
export interface Diagnostic {
  code: DiagnosticCode;
  /** What it is about: a task, rule, call or service, by the name that the user gave it. */
  subject: string;
  /** Absent if it holds for every agent. */
  agent?: string;
  /** What was found, in whole sentences. */
  message: string;
  /** What to do about it, in whole sentences. */
  next: string;
  /** With none, it is only a warning. */
  doubts: Claim[];
}

/** An entry of the spec's `accept`. */
export interface Acceptance {
  code: DiagnosticCode;
  subject: string;
  reason?: string;
}

/** A diagnostic as a verdict reports it. */
export interface ReportedDiagnostic extends Omit<Diagnostic, 'doubts'> {
  /** The rules that it puts in doubt, or would if it were not accepted. */
  rules: string[];
  accepted: boolean;
  /** Why it was accepted, if the spec says. */
  reason?: string;
}
