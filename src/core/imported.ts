import type { FORMAT } from './run.ts';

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
