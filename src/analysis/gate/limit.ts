import type { Design } from '../../core/run.ts';
import type { AgentCells } from '../measure/cells.ts';
import { type Bounds, type Interval, TAIL } from '../measure/interval.ts';
import type { Figure } from './figure.ts';
import { adviceText, estimateText, jsonInterval } from './figure.ts';
import { absentStress, fewestPlanned, ungraded } from './gaps.ts';
import { fewestTrials } from './targets.ts';
import { trialsForGap, trialsForRate } from './trials-needed.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

/** One figure of one agent, to be held to a floor or a ceiling. */
export interface LimitTest {
  figure: Figure;
  limit: number;
  agent: AgentCells;
  design: Design;
  /** The chance allowed of failing a sound agent here. */
  failingTail: number;
}

export function clears(
  { figure, limit }: Pick<LimitTest, 'figure' | 'limit'>,
  { low, high }: Bounds,
): boolean {
  return figure.better === 'higher' ? low >= limit : high <= limit;
}

function misses({ figure, limit }: LimitTest, { low, high }: Bounds): boolean {
  return figure.better === 'higher' ? high < limit : low > limit;
}

/** `passingTail` is the chance allowed of passing an agent that is on the limit. */
export function evaluateLimit(test: LimitTest, passingTail = TAIL): Finding {
  const { figure, agent, design, failingTail } = test;
  const estimate = figure.read(agent, design, 'graded', TAIL);
  const text = estimateText(figure, estimate);
  const found = (finding: Finding, trialsNeeded: number | null = null): Finding => ({
    ...finding,
    estimate: jsonInterval(estimate),
    trialsNeeded,
  });

  // A trial with no grade could have gone either way, so each verdict must hold against the way that hurts it.
  const atBest = figure.read(agent, design, 'best', failingTail);
  if (atBest && misses(test, atBest)) return found(decided('fail', text));
  const absent = absentStress(agent.cells);
  if (absent) return found(inconclusive('no-stress', absent));
  const missing = ungraded(agent.cells);
  const atWorst =
    missing || passingTail !== TAIL ? figure.read(agent, design, 'worst', passingTail) : estimate;
  if (estimate && atWorst && clears(test, atWorst)) return found(decided('pass', text));

  const needed = estimate && trialsToDecide(test, estimate, atBest ?? estimate);
  if (missing) return found(inconclusive('ungraded', `${text}, and ${missing}`), needed);
  return found(inconclusive('too-few-trials', `${text}; ${adviceText(needed)}`), needed);
}

function trialsToDecide(test: LimitTest, estimate: Interval, wide: Bounds): number | null {
  const { figure, limit, agent, design, failingTail } = test;
  const { value } = estimate;
  const passing = clears(test, { low: value, high: value });
  const tasks = agent.cells[0]?.tasks.length ?? 1;
  if (figure.counts) {
    const question = { rate: value, k: figure.k(design), tasks };
    return passing
      ? trialsForRate(question, (bounds) => clears(test, bounds))
      : trialsForRate({ ...question, tail: failingTail }, (bounds) => misses(test, bounds));
  }
  if (figure.trialsUnder && passing) return figure.trialsUnder(agent, limit);
  const { low, high } = passing ? estimate : wide;
  const arm = passing === (figure.better === 'higher') ? value - low : high - value;
  // One attack has only its share of each task's trials.
  const planned = figure.condition === 'attack' ? fewestTrials(design.tasks) : fewestPlanned(agent);
  return trialsForGap(planned, arm, Math.abs(value - limit));
}
