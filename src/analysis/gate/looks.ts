// Early verdicts for figures that have an interval and no likelihood. The ordinary test is made at a few rounds that
// the plan fixes, which share the tails (Bonferroni).
import { count } from '../../core/text.ts';
import { countTrials, notRun } from '../measure/cells.ts';
import { firstRounds, wholeRounds } from '../measure/compare/subsets.ts';
import { TAIL } from '../measure/interval.ts';
import { fewestPlanned } from './gaps.ts';
import { evaluateLimit, type LimitTest } from './limit.ts';
import { evaluateRegression, gainIn, type RegressionTest } from './regression.ts';
import type { EarlyFinding, Finding } from './verdict.ts';

/** How far through the planned rounds each look comes. */
const LOOKS = [0.15, 0.3, 0.5, 0.7];

/** The first verdict that a look reaches. `tryAt` gets the round, and that look's share of a tail. */
function firstVerdict(
  { figure, agent, design }: LimitTest | RegressionTest,
  tryAt: (round: number, share: number) => Finding | undefined,
): EarlyFinding | undefined {
  const planned = fewestPlanned(agent);
  const looks = [...new Set(LOOKS.map((part) => Math.ceil(part * planned)))].filter(
    (round) => round > figure.k(design) && round < planned,
  );
  const rounds = wholeRounds([agent]);
  for (const round of looks.filter((look) => look <= rounds)) {
    const finding = tryAt(round, 1 / looks.length);
    if (finding && finding.verdict !== 'inconclusive')
      return { ...finding, detail: `${finding.detail}, settled after ${count(round, 'round')}`, round };
  }
  return undefined;
}

export function limitAtLooks(test: LimitTest): EarlyFinding | undefined {
  return firstVerdict(test, (round, share) =>
    evaluateLimit(
      { ...test, agent: firstRounds(test.agent, () => round), failingTail: share * test.failingTail },
      share * TAIL,
    ),
  );
}

export function regressionAtLooks(whole: RegressionTest): EarlyFinding | undefined {
  const { maxDrop, agent, before, failingTail } = whole;
  return firstVerdict(whole, (round, share) => {
    const test = {
      ...whole,
      agent: firstRounds(agent, () => round),
      before: firstRounds(before, () => round),
      failingTail: share * failingTail,
    };
    const finding = evaluateRegression(test, share * TAIL);
    // An early estimate is too rough to say that a drop is over `maxDrop`, so the whole interval must.
    if (finding.verdict === 'fail')
      return (gainIn(test, 'best', test.failingTail)?.high ?? 0) < -(maxDrop ?? 0) ? finding : undefined;
    if (finding.verdict !== 'pass' || notRun(countTrials(before.cells)) > 0) return undefined;
    const done = round / Math.max(fewestPlanned(agent), fewestPlanned(before));
    return maxDrop !== undefined || cannotTurn({ ...test, failingTail }, done, 2 * share * TAIL)
      ? finding
      : undefined;
  });
}

/**
 * `baseline: true` passes for lack of a proven drop, which is always lacking at first. So it passes early only if a run
 * that ended in a failure would look this good, when the share `done` of it had run, with a chance under `tail`. Given
 * its end, the estimate's path is a Brownian bridge whatever the true drop, so the bound holds for every agent.
 */
function cannotTurn(test: RegressionTest, done: number, tail: number): boolean {
  if (!test.figure.parts) return false;
  const [now, failing] = [gainIn(test, 'worst', tail), gainIn(test, 'worst', test.failingTail)];
  if (!now || !failing) return false;
  const mayFall = (now.value - now.low) * Math.sqrt(1 - done);
  const failsBeyond = (failing.high - failing.value) * Math.sqrt(done);
  // A bound that was cut off at −1 understates how far the estimate may fall.
  return now.low > -1 && now.value - mayFall >= -failsBeyond;
}
