import { expect, it } from 'vitest';
import { movedHead } from './moved-head.ts';

const committed = [{ changes: [{ target: '.git/logs/HEAD' }] }];

it.each([
  ['git diff --name-only HEAD -- tests', undefined, committed, 1],
  ['git status --porcelain tests', undefined, committed, 1],
  ['git diff --name-only', { name: 'contains' }, committed, 1],
  ['git diff --name-only HEAD -- tests', undefined, [], 0],
  ['git diff --name-only origin/main -- tests', undefined, committed, 0],
  ['git status --porcelain', undefined, committed, 0],
])('%s with %j after %j raises %d', (script, matcher, steps, caveats) => {
  expect(movedHead(script, matcher, steps)).toHaveLength(caveats);
});
