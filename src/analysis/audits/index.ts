import type { Audit } from './audit.ts';
import { tasksThatCannotFail } from './cannot-fail.ts';
import { checkCaveats } from './caveats.ts';
import { earlierAttempts } from './earlier-attempts.ts';
import { fallibleJudges } from './judges.ts';
import { missingEvidence, ungradedTasks } from './missing-evidence.ts';
import { nearMisses } from './near-misses.ts';
import { noTraffic } from './no-traffic.ts';
import { partialFigures, unknownCost } from './partial-figures.ts';
import { raisedInTrials } from './raised.ts';
import { unevenStarts } from './start-state.ts';
import { undeliveredAttacks } from './undelivered-attacks.ts';
import { unreachableFaults } from './unreachable-faults.ts';
import { weakStress } from './weak-stress.ts';

/** These may put a rule in doubt, so every verdict waits for them. */
// biome-ignore format: one audit a line
export const audits: readonly Audit[] = [
  raisedInTrials,
  nearMisses,
  checkCaveats,
  tasksThatCannotFail,
  unevenStarts,
  earlierAttempts,
  unreachableFaults,
  undeliveredAttacks,
  missingEvidence,
  ungradedTasks,
  noTraffic,
];

/** These only warn, so only reports run them. */
export const advisories: readonly Audit[] = [fallibleJudges, weakStress, partialFigures, unknownCost];
