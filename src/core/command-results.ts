import type { Divergence } from './replay.ts';
import type { FORMAT } from './run.ts';
import type { Trial } from './trial.ts';
import type { Usage } from './usage.ts';

// What `doctor`, `import` and `paraphrase` return. The types are here so that present/ can print them.

/** One thing that a machine may be able to do. */
export interface Capability {
  name: 'node' | 'sandbox' | 'containers' | 'sqlite' | 'postgres' | 'redis' | 's3' | 'git';
  available: boolean;
  /** What was found, or why it is not available. */
  detail: string;
  /** What in a spec needs it. */
  neededFor: string;
  /** Ways to get it, a line each. Empty if it is available. */
  remedies: string[];
}

export interface Checkup {
  format: typeof FORMAT;
  seatrial: string;
  platform: string;
  capabilities: Capability[];
}

/** What an import wrote. */
export interface Imported {
  format: typeof FORMAT;
  run: { id: string; name: string; location: string; tasks: number };
  /** The format that was found, and in how many files. */
  source: { format: string; files: number };
  agents: string[];
  /** The unscored are among the errored, as in a report. */
  trials: Record<'passed' | 'failed' | 'errored' | 'unscored', number>;
  notes: string[];
}

/** What a model made of one input. */
export interface Reworded {
  /** The tasks that have this input. */
  tasks: string[];
  input: string;
  paraphrases: string[];
  /** `reason` follows "it". */
  rejected: { text: string; reason: string }[];
}

/** What `paraphrase` did. */
export interface Paraphrased {
  format: number;
  file: string;
  model: string;
  written: Reworded[];
  /** Inputs that the file or the spec had paraphrases for already. */
  kept: number;
  /** The inputs of stale entries, which were removed. */
  removed: string[];
  /** Tasks whose input is only placeholders, and so has no words to change. */
  wordless: string[];
  usage: Usage;
}

/** What came of replaying one trial. */
export interface ReplayResult {
  format: 1;
  /** The replay's own run, which counts toward no rate. */
  run: { id: string; location: string };
  original: Pick<Trial, 'id' | 'outcome' | 'severity' | 'reason' | 'violations' | 'attack' | 'faults'>;
  trial: Trial;
  /** The step at which it went live; null for a full replay. */
  from: number | null;
  /** The outcome, its severity, the `never` rules hit, the checks missed and the fate of any attack are all as they were. */
  sameOutcome: boolean;
  /** The same outcome, with no divergence. */
  reproduced: boolean;
  divergence: Divergence | null;
  /** Calls, apart from a protocol's housekeeping. */
  steps: { replayed: number; live: number };
  /** What a reader must know to weigh the result, as whole sentences. */
  notes: string[];
  /** A command that runs it again for a debugger, and what to do then. */
  debugger: { command: string; advice: string };
}
