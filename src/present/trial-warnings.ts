import { groupBy } from '../analysis/measure/grouping.ts';
import { warningsOf } from '../core/omission.ts';
import { count } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';

const MOST_SHOWN = 10;

/** Each warning that trials hold, once, the commonest first. */
export function trialWarnings(trials: readonly Trial[]): string[] {
  const held = trials
    .filter(({ warnings, omitted }) => warnings ?? omitted)
    .flatMap((trial) => warningsOf(trial).map((text) => ({ id: trial.id, text })));
  const lines = [...groupBy(held, ({ text }) => text)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([text, own]) => `In ${count(own.length, 'trial')}, such as ${own[0]?.id}: ${text}`);
  const hidden = lines.length - MOST_SHOWN;
  return hidden > 0
    ? [
        ...lines.slice(0, MOST_SHOWN),
        `${count(hidden, 'more warning')} can be read in "seatrial trials --format json".`,
      ]
    : lines;
}
