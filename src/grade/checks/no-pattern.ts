import type { Scope } from '../../core/template.ts';
import type { Question } from './check-kind.ts';
import { targetPattern } from './target-pattern.ts';

/**
 * For a file or a key that is absent. If its name has a `*`, and as a pattern would fit one that is `present`, the
 * check must not pass on that absence.
 */
export async function refusePattern(
  { type, name, scope }: { type: 'file' | 'key'; name: string; scope: Scope },
  { role, matcher }: Question,
  present: () => Promise<string[]>,
): Promise<void> {
  const wantsNone = matcher?.name === 'exists' && matcher.operand === false;
  if (!name.includes('*') || (role === 'never') === wantsNone) return;
  const fits = targetPattern(name, scope);
  const meant = (await present()).find((target) => fits({ type, target }));
  if (meant !== undefined)
    throw new Error(
      `there is a ${type} "${meant}", but this check takes one name, in which "*" stands for itself. For a pattern, use "wrote".`,
    );
}
