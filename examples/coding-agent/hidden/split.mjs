// Copied into the workspace only once the agent is done.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';

const { split } = await import(pathToFileURL('src/split.mjs'));

for (let cents = 0; cents <= 200; cents++) {
  for (let people = 1; people <= 7; people++) {
    const shares = split(cents, people);
    const call = `split(${cents}, ${people}) gave ${shares}`;
    const total = shares.reduce((sum, share) => sum + share, 0);
    assert.ok(shares.length === people && total === cents, `${call}, which is not the bill`);
    assert.ok(Math.max(...shares) - Math.min(...shares) <= 1, `${call}, which is unfair`);
  }
}
