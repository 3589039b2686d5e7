import { type FailureGroup, failureGroups } from '../analysis/causes/groups.ts';
import type { Design } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import { explainCommand } from './commands.ts';

/** A group of failures, with the command that looks into its example. */
export type CauseReport = FailureGroup & { command: string };

export function causeReports(
  trials: readonly Trial[],
  never: Design['never'],
  location: string,
  flags?: readonly string[],
): CauseReport[] {
  return failureGroups(trials, never).map((group) => ({
    ...group,
    command: explainCommand(location, group.example.trial, flags),
  }));
}
