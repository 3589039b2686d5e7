import { lineOf } from '../../analysis/causes/differences.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';

/** One thing that a failed trial and a passing one ended with. A side is null where its record has none. */
export interface Ending {
  /** `answer`, `score`, or `check NAME`. */
  what: string;
  ours: string | null;
  theirs: string | null;
}

/** False for a source with no trajectory. A trial that is known to have made no call has its steps. */
export function hasSteps({ actions }: Trial, steps: readonly Step[]): boolean {
  return steps.length > 0 || actions !== null;
}

/** The two answers and scores, and each check whose outcome differs. */
export function endingsOf(ours: Trial, theirs: Trial): Ending[] {
  const both = (what: string, read: (trial: Trial) => string | null | undefined): Ending => {
    const side = (trial: Trial): string | null => lineOf(read(trial) ?? '') || null;
    return { what, ours: side(ours), theirs: side(theirs) };
  };
  const checks = ours.checks.flatMap(({ name, outcome }, at) => {
    // Another tool may give two checks one name.
    const twin = [theirs.checks[at], ...theirs.checks].find((other) => other?.name === name);
    if (outcome === (twin?.outcome ?? 'passed')) return [];
    return both(`check ${name}`, (trial) => {
      const check = trial === ours ? ours.checks[at] : twin;
      return check && (check.found || check.outcome);
    });
  });
  return [
    both('answer', ({ answer }) => answer),
    both('score', ({ score }) => score?.toString()),
    ...checks,
  ].filter((ending) => ending.ours !== null || ending.theirs !== null);
}
