import { clipped } from '../core/text.ts';
import { type Check, describeCheck, kindOf } from '../grade/checks/check.ts';
import type { CheckKind } from '../grade/checks/check-kind.ts';
import type { NamedCheck } from './spec.ts';

/**
 * Gives each check a name that no other check of its task has. A name made from a check keeps its
 * `{{variables}}`, so the same check in many tasks is reported as one.
 */
export function nameChecks(
  checks: readonly Check[],
  kinds: readonly CheckKind[],
  taken: Set<string>,
): NamedCheck[] {
  return checks.map((check) => {
    const stem = check.name ?? clipped(describeCheck(check, kindOf(check, kinds)), 100);
    let name = stem;
    for (let copy = 2; taken.has(name); copy++) name = `${stem} (${copy})`;
    taken.add(name);
    return { ...check, name };
  });
}
