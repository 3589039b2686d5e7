import { isDeepStrictEqual } from 'node:util';
import { netFileChanges } from '../../core/change.ts';
import { fitsGlob, globOf } from '../../core/glob.ts';
import { asText } from '../../core/json.ts';
import { isWithin } from '../../core/paths.ts';
import type { Step } from '../../core/step.ts';
import type { Caveat } from '../../core/trial.ts';
import type { Question } from './check.ts';

/**
 * For a check that passed. `git diff` and `git status` miss a file that is committed, staged or new, depending on how they
 * are asked. Asked of the whole tree, they may mean just that. Asked of some files, they are meant to say whether those changed.
 */
export function hiddenFromGit(
  script: string,
  { role, matcher }: Pick<Question, 'role' | 'matcher'>,
  steps: readonly Step[],
): Caveat[] {
  const [, verb, rest = ''] = /\bgit (diff|status)\b([^;&|)]*)/.exec(script) ?? [];
  if (!verb) return [];
  const texts = [
    ...(/\|\s*[ef]?grep\b([^;&|)]*)/.exec(script)?.[1]?.split(/\s+/) ?? []),
    ...(matcher?.name === 'contains' || matcher?.name === 'matches' ? [asText(matcher.operand)] : []),
  ].flatMap((word) => word.replace(/^-.*|['"^$\\]/g, '').match(/.*\w.*/) ?? []);
  // Such a check passed on a change that it found.
  if (role === 'expect' && texts.length > 0 !== /^\s*!/.test(script)) return [];
  const paths = rest.split(/\s+/).map((word) => word.replace(/['"]|^\.\/|\/$/g, ''));
  const isPicked = (file: string): boolean =>
    texts.some((text) => file.includes(text)) ||
    paths.some((path) => /^[^-.]|^\.\w/.test(path) && (isWithin(file, path) || fitsGlob(globOf(path), file)));
  const file = netFileChanges(steps.flatMap(({ changes }) => changes ?? [])).find(
    ({ target, before, after }) =>
      !target.startsWith('.git/') && isPicked(target) && !isDeepStrictEqual(before, after),
  )?.target;
  if (file === undefined) return [];
  return [
    {
      code: 'hidden-from-git',
      finding: `passed, but the agent changed ${file}. "git ${verb}" can miss a file that is committed, staged or new.`,
      next: 'Use a "wrote" check on those files, which sees every change.',
    },
  ];
}
