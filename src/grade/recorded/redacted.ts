import type { Json } from '../../core/json.ts';
import { REDACTED } from '../../core/secrets.ts';
import type { CheckResult } from '../../core/trial.ts';
import { readsArguments } from '../checks/called.ts';
import type { Check } from '../checks/check.ts';
import { type Gap, held } from '../checks/evidence.ts';
import { matcherOf } from '../checks/matchers.ts';
import type { Seen } from './gaps.ts';

/** The part of a record that a check's verdict rests on. */
export function readBy(check: Check, { input, answer, steps }: Seen): string {
  const tools = steps.filter(({ kind }) => kind === 'tool');
  const calls = tools.map((step): Json => [step.name, step.arguments]);
  if ('answer' in check) return answer ?? '';
  if ('called' in check) return JSON.stringify(readsArguments(check) ? calls : tools.map(({ name }) => name));
  return JSON.stringify('leaked' in check ? [answer, calls] : [input, answer, steps]);
}

/** Whether what was redacted could have changed the verdict. */
export function restsOnRedacted(
  check: Check,
  verdict: Pick<CheckResult, 'role' | 'outcome'>,
  seen: Seen,
): boolean {
  const seeksPresence =
    ('answer' in check || 'called' in check || 'leaked' in check) &&
    ['contains', 'atLeast', undefined].includes(matcherOf(check)?.name);
  return !(seeksPresence && held(verdict)) && readBy(check, seen).includes(REDACTED);
}

/** A rule against card numbers must not pass because they were blotted out. */
export function redactionGaps(seen: Seen): Gap[] {
  return (['answer', 'tool-calls', 'requests'] as const).map((of) => ({
    of,
    reason: 'reads text that was redacted',
    bearsOn: (check, verdict) => verdict.outcome === 'passed' && restsOnRedacted(check, verdict, seen),
  }));
}
