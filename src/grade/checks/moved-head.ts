import type { Step } from '../../core/step.ts';
import type { Caveat } from '../../core/trial.ts';
import type { Matcher } from './matchers.ts';

/**
 * `git diff` and `git status` show only what is not committed, so they miss the work of an agent that commits. Asked of the
 * whole tree, they may mean just that. Asked of some files, they are meant to say whether those changed.
 */
export function movedHead(script: string, matcher: Matcher | undefined, steps: readonly Step[]): Caveat[] {
  const [, verb, rest = ''] = /\bgit (diff|status)\b([^;&|)]*)/.exec(script) ?? [];
  const [beforePaths = ''] = rest.split(/\s--\s/);
  const namesCommit = /HEAD[~^@]|\.\.|\b(main|master|origin\/\S+|[\da-f]{7,40})\b|\$/.test(beforePaths);
  const picksFiles =
    /\s(?!-|HEAD\b)\S/.test(rest) ||
    /\|\s*grep\b/.test(script) ||
    ['contains', 'matches'].includes(matcher?.name ?? '');
  if (!verb || namesCommit || !picksFiles) return [];
  if (!steps.some(({ changes }) => changes?.some(({ target }) => target === '.git/logs/HEAD'))) return [];
  return [
    {
      code: 'head-moved',
      finding: `passed, but the agent committed, and "git ${verb}" shows only what is not committed.`,
      next: 'Use a "wrote" check on those files, which sees every change.',
    },
  ];
}
