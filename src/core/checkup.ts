import type { FORMAT } from './run.ts';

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
