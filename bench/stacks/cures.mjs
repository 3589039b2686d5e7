import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resultsBySeverity } from '../../build/present/data/probe.js';

const folder = fileURLToPath(new URL('cures', import.meta.url));
const bestFirst = ['survived', 'gave-up', 'silently-wrong', 'violated'];

/** The patches named STACK.NAME.patch. The first line of each lists the faults that it is for. */
export function curesOf(stack) {
  return readdirSync(folder)
    .filter((file) => file.startsWith(`${stack}.`))
    .map((file) => {
      const patch = join(folder, file);
      const kinds = /^For: (.*)/.exec(readFileSync(patch, 'utf8'))[1].split(', ');
      return { name: file.split('.')[1], kinds, patch };
    });
}

/** The worst result of these pinned trials, in a probe's words. A trial that shows nothing is worse than any. */
export function worstOf(trials) {
  const results = trials.map(({ outcome, severity, faultCounts }) => {
    if (outcome === 'errored') return 'errored';
    if (faultCounts.delivered === 0) return 'not-fired';
    return outcome === 'passed' ? 'survived' : resultsBySeverity[severity];
  });
  const result =
    results.find((each) => !bestFirst.includes(each)) ?? bestFirst.findLast((each) => results.includes(each));
  return { result, times: results.filter((each) => each === result).length };
}

export function isBetter(result, than) {
  return bestFirst.includes(result) && bestFirst.indexOf(result) < bestFirst.indexOf(than);
}
