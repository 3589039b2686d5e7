// Reads Vitest's JSON results, and fails on any skipped test but one that needs ../shared/data, which is not ours to ship.
import { readFileSync } from 'node:fs';

const tests = process.argv
  .slice(2)
  .flatMap((file) => JSON.parse(readFileSync(file, 'utf8')).testResults)
  .flatMap(({ assertionResults }) => assertionResults);
const having = (...statuses) => tests.filter(({ status }) => statuses.includes(status));
const skipped = having('skipped', 'pending', 'todo', 'disabled');

for (const { fullName } of skipped) console.log(`Skipped: ${fullName}`);
console.log(
  `${having('passed').length} passed, ${having('failed').length} failed, ${skipped.length} skipped`,
);
process.exitCode = skipped.some(({ fullName }) => !fullName.includes('shared/data')) ? 1 : 0;
