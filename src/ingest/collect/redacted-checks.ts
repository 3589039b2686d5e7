import { hash } from 'node:crypto';
import type { CheckResult } from '../../core/trial.ts';
import { readBy, restsOnRedacted } from '../../grade/recorded/redacted.ts';
import type { Trace } from '../importers/otel/trace.ts';
import type { Verdicts } from './spool.ts';
import type { Rule } from './trace-checks.ts';

// Only redacted spans outlast a restart. A rule against card numbers must not pass because they were blotted out.

export function digestOf(rule: Rule, redacted: Trace): string {
  return hash('sha256', readBy(rule.check, redacted)).slice(0, 16);
}

/** The outcome, or `unknown` if what was redacted could have changed it and no earlier verdict stands in. */
export function trusted(
  rule: Rule,
  outcome: CheckResult['outcome'],
  { seen, redacted }: Record<'seen' | 'redacted', Trace>,
  earlier: Verdicts[string] | undefined,
): CheckResult['outcome'] {
  const { check, role } = rule;
  if (!restsOnRedacted(check, { role, outcome }, seen)) return outcome;
  const stands =
    earlier?.read === digestOf(rule, redacted) || (role === 'never' && earlier?.outcome === 'failed');
  return stands && earlier ? earlier.outcome : 'unknown';
}
