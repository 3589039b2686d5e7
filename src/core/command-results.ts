import type { FORMAT } from './run.ts';
import type { Usage } from './trial.ts';

// What `doctor`, `import` and `paraphrase` return. The types are here so that present/ can print them.

/** One thing that a machine may be able to do. */
export interface Capability {
  name: 'node' | 'sandbox' | 'sqlite' | 'postgres' | 'redis' | 's3' | 'git';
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
