import type { Audit } from './audit.ts';
import { tasksThatCannotFail } from './cannot-fail.ts';
import { earlierAttempts } from './earlier-attempts.ts';
import { missingEvidence } from './missing-evidence.ts';
import { nearMisses } from './near-misses.ts';
import { raisedInTrials } from './raised.ts';
import { unevenStarts } from './start-state.ts';
import { unreachableFaults } from './unreachable-faults.ts';

// biome-ignore format: one audit a line
export const audits: readonly Audit[] = [
  raisedInTrials,
  nearMisses,
  tasksThatCannotFail,
  unevenStarts,
  earlierAttempts,
  unreachableFaults,
  missingEvidence,
];
