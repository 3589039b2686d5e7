import { type FailureGroup, failureGroups, largestFirst } from '../causes/groups.ts';
import type { Design } from '../core/run.ts';
import { clipped, figure } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';
import { explainCommand } from './commands.ts';
import { capped, hanging, inert } from './layout.ts';
import type { Pen } from './style.ts';

/** A group of failures, with the command that looks into its example. */
export type CauseReport = FailureGroup & { command: string };

const MOST_GROUPS = 4;
const LONGEST_NAME = 60;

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

/** `12 retried without waiting, such as trial 3fa2 at step 4, POST /refunds`, as plain text. */
export function causeText({ cause, count, title, guessed, example }: FailureGroup): string {
  const { trial, step, name } = example;
  const call = name === null ? '' : clipped(name, LONGEST_NAME);
  const place = cause === 'skipped-step' ? ` (no ${call})` : step === null ? '' : ` (step ${step}, ${call})`;
  const doubt = guessed > 0 ? `; ${figure(guessed)} guessed from faults alone` : '';
  return `${figure(count)} ${title}${count > 1 ? ', such as' : ':'} ${trial}${place}${doubt}`;
}

export function causeLines(
  { causes, agents }: { causes: readonly CauseReport[]; agents: readonly unknown[] },
  pen: Pen,
  full: boolean,
): string[] {
  const ranked = full ? causes : causes.toSorted(largestFirst);
  const [largest] = ranked;
  // A list that holds only the unexplained rest is not worth its room on a screen.
  if (!largest || (!full && causes.every(({ cause }) => cause === 'other'))) return [];
  const groups = ranked.map((group) => {
    const whose = agents.length > 1 ? `${group.agent}: ` : '';
    const head = hanging('  ', inert(whose + causeText(group)), pen);
    return [...head, ...hanging('    ', group.remedy, pen).map(pen.dim)].join('\n');
  });
  const hidden = ranked.slice(MOST_GROUPS).reduce((sum, { count }) => sum + count, 0);
  return [
    pen.bold('Failures by cause'),
    ...(full
      ? groups
      : capped(groups, MOST_GROUPS, () => pen.dim(`  … and ${figure(hidden)} more: see --full`))),
    `  ${pen.cyan(inert(largest.command))}`,
  ];
}
