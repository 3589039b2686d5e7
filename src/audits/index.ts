import type { Audit } from './audit.ts';
import { nearMisses } from './near-misses.ts';
import { raisedInTrials } from './raised.ts';

// biome-ignore format: one audit a line
export const audits: readonly Audit[] = [
  raisedInTrials,
  nearMisses,
];
