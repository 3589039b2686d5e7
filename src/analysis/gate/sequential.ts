import { count } from '../../core/text.ts';
import { isGraded } from '../measure/cells.ts';
import { rateText, TAIL } from '../measure/interval.ts';
import { boundary } from './boundary.ts';
import { absentStress, fewestPlanned } from './gaps.ts';
import type { LimitTest } from './limit.ts';
import type { Rule } from './rules.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';
import { readingOf } from './wording.ts';

/** Whether the rule holds a plain share of trials to a limit, which may be looked at after every round. */
export function isSequential({ figure, limit }: Rule, design: LimitTest['design']): boolean {
  // A corrected interval does not allow for repeated looks.
  if (design.judges?.some(({ calibration }) => calibration)) return false;
  return limit !== null && figure.counts !== undefined && figure.k(design) === 1;
}

/** The first verdict that the whole rounds reach, and the round that reached it. */
export function judgeInRounds(test: LimitTest, rounds: number): Finding & { round: number } {
  const { figure, limit, agent, design, failingTail } = test;
  const wanted = figure.better === 'higher';
  const edge = wanted ? limit : 1 - limit;
  const tasks = agent.cells[0]?.tasks ?? [];
  const plan = { tasks: tasks.length, rounds: fewestPlanned(agent) };
  const isAbove = boundary({ ...plan, edge, tail: TAIL });
  const isBelow = boundary({ ...plan, edge: 1 - edge, tail: failingTail });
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
    if (isBelow(bad, all - bad)) return found(decided('fail', detail()), round);
    if (!absent && isAbove(good, all - good)) return found(decided('pass', detail()), round);
  }
  if (absent) return found(inconclusive('no-stress', absent), rounds);
  return found(inconclusive('ungraded', `not settled after ${count(rounds, 'round')}`), rounds);
}
