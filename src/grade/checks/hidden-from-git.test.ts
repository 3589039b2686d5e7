import { expect, it } from 'vitest';
import { hiddenFromGit } from './hidden-from-git.ts';

const change = (target, before, after) => ({ type: 'file', target, before, after });
const steps = [
  { changes: [change('tests/a.py', 'old', 'new'), change('lock.json', 'old', 'new')] },
  { changes: [change('lock.json', 'new', 'old'), change('.git/logs/HEAD', '', 'new')] },
];
const contains = (operand) => ({ name: 'contains', operand });

it.each([
  ['never', 'git diff --name-only HEAD -- tests', undefined, 1],
  ['never', 'git status --porcelain tests/', undefined, 1],
  ['never', 'git diff --name-only', contains('tests/'), 1],
  ['never', "git diff --name-only main | grep -q '^tests/'", undefined, 1],
  ['expect', "git diff --exit-code main -- '*.py'", undefined, 1],
  ['expect', '! git diff --name-only | grep tests', undefined, 1],
  ['expect', 'git diff --exit-code -- lock.json', undefined, 0],
  ['expect', 'git diff --name-only', contains('tests/'), 0],
  ['expect', '! git diff --quiet -- tests', undefined, 0],
  ['never', 'git status --porcelain | grep .', undefined, 0],
  ['never', 'git diff --name-only -- src', undefined, 0],
])('%s %s with %j raises %d', (role, script, matcher, caveats) => {
  expect(hiddenFromGit(script, { role, matcher }, steps)).toHaveLength(caveats);
});
