import { count } from '../core/text.ts';
import { isGraded } from '../measure/cells.ts';
import { rateText, TAIL } from '../measure/interval.ts';
import { absentStress } from './gaps.ts';
import type { LimitTest } from './limit.ts';
import type { Rule } from './rules.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';
import { readingOf } from './wording.ts';

/** The test is quickest when the truth is this far from the limit. */
const DISTANCE = 0.15;

/** Whether the rule holds a plain share of trials to a limit, which may be looked at after every round. */
export function isSequential({ figure, limit }: Rule, design: LimitTest['design']): boolean {
  return limit !== null && figure.counts !== undefined && figure.k(design) === 1;
}

/**
 * The first verdict that the whole rounds reach, and the round that reached it.
 *
 * Each likelihood ratio has a mean of at most 1 over a round when the rule is on its edge. That holds when tasks
 * differ in their rates too, since a product of factors is greatest when they are equal. So the chance that it
 * ever reaches 1/tail is at most tail (Ville, 1939), however often it is looked at.
 */
export function judgeInRounds(test: LimitTest, rounds: number): Finding & { round: number } {
  const { figure, limit, agent, design, failingTail } = test;
  const wanted = figure.better === 'higher';
  const edge = wanted ? limit : 1 - limit;
  const above = edge + DISTANCE < 1 ? edge + DISTANCE : (edge + 1) / 2;
  const below = edge - DISTANCE > 0 ? edge - DISTANCE : edge / 2;
  const tasks = agent.cells[0]?.tasks ?? [];
  const estimate = figure.read(agent, design, 'graded', TAIL);
  const absent = absentStress(agent.cells);
  const found = (finding: Finding, round: number): Finding & { round: number } => ({
    ...finding,
    estimate: readingOf(estimate),
    round,
  });

  let [good, bad] = [0, 0];
  for (let round = 1; round <= rounds; round++) {
    for (const trial of tasks.flatMap(({ trials }) => trials[round - 1] ?? []).filter(isGraded)) {
      if (figure.counts?.(trial) === wanted) good++;
      else bad++;
    }
    const all = round * tasks.length;
    const detail = (): string => `${rateText(estimate?.value ?? 0)}, settled after ${count(round, 'round')}`;
    // Errored trials count against either verdict.
    if (logRatio(below, edge, all - bad, bad) >= -Math.log(failingTail))
      return found(decided('fail', detail()), round);
    if (!absent && logRatio(above, edge, good, all - good) >= -Math.log(TAIL))
      return found(decided('pass', detail()), round);
  }
  if (absent) return found(inconclusive('no-stress', absent), rounds);
  return found(inconclusive('ungraded', `not settled after ${count(rounds, 'round')}`), rounds);
}

function logRatio(rate: number, edge: number, good: number, bad: number): number {
  return (good && good * Math.log(rate / edge)) + (bad && bad * Math.log((1 - rate) / (1 - edge)));
}
