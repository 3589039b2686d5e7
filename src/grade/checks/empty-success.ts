import type { Caveat } from '../../core/trial.ts';

/** A script's own verdict. `FAILED: 0` is a tally. */
const saysNo = /^([Ff]alse|fail(ed)?|(FAIL(ED)?|Fail(ed)?)(:(?!\s*0\b).*)?)[.!]?$/;
/** From unittest before Python 3.12, Node's runner, Mocha, and Jest or Vitest with --passWithNoTests. */
const ranNothing = /^(Ran 0 tests\b|[#ℹ] tests 0$|\s*0 passing\b|No test(s| files) found\b)/m;

/** For a command that exited 0, and whose own words are that it failed or tested nothing. */
export function emptySuccess(output: string, stderr: string): Caveat[] {
  const last = output.slice(output.lastIndexOf('\n') + 1).trim();
  const said = saysNo.test(last) ? last : ranNothing.exec(`${output}\n${stderr}`)?.[0].trim();
  if (said === undefined) return [];
  return [
    {
      code: 'empty-success',
      finding: `passed because it exited 0, but it printed "${said}".`,
      next: 'Have it find its tests and exit 1 when it fails, or check its output with a matcher.',
    },
  ];
}
