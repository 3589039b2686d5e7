import { join, relative, resolve } from 'node:path';
import { isWithin, orNothing } from '../../core/paths.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { expand } from '../../core/template.ts';
import type { Caveat } from '../../core/trial.ts';
import { wordsOf } from '../../env/sandbox/command-line.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import type { Evidence } from './check.ts';

/**
 * The agent works in a copy, so a check that names the original sees none of its work. One that names the copy as well
 * compares the two. The spec's folder also holds the checks' own scripts, so there only what the agent changed counts.
 */
export function readsOriginal(command: CommandLine, evidence: Evidence): Caveat[] {
  if (evidence.copiedFrom === undefined) return [];
  const { copiedFrom, specDir, dir, scope } = evidence;
  const words = wordsOf(command).filter(Boolean);
  const pathOf = (word: string): string =>
    resolve(dir, orNothing(() => expand(word.replace(/^-[\w-]+=/, ''), scope)) ?? word);
  // The steps are read only when needed, since a module check that reads them needs them to be whole.
  const wasChanged = (path: string): boolean =>
    evidence.steps
      .flatMap(({ changes }) => changes ?? [])
      .some(({ service, target }) => service === workspaceName && isWithin(join(copiedFrom, target), path));
  const isAgents = (path: string): boolean =>
    !isWithin(specDir, copiedFrom) || (!isWithin(specDir, path) && wasChanged(path));
  // After `cd`, a relative path is in that folder.
  const moves = words.some((word, at) => word === 'cd' && isWithin(pathOf(words[at + 1] ?? ''), copiedFrom));
  const inCopy = words.filter((word) => !moves || word.includes('${trial.dir}')).map(pathOf);

  const original = words.map(pathOf).find((path) => {
    if (isWithin(path, dir) || !isWithin(path, copiedFrom) || !isAgents(path)) return false;
    const copy = join(dir, relative(copiedFrom, path));
    return !inCopy.some((other) => isWithin(other, dir) && isWithin(copy, other));
  });
  if (original === undefined) return [];
  return [
    {
      code: 'reads-original',
      finding: `reads \${spec.dir}/${relative(specDir, original)}, which is the original. The agent works in a copy, so the check cannot see what it did.`,
      next: `For the agent's version, write "${relative(copiedFrom, original) || '.'}".`,
    },
  ];
}
