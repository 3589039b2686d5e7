import { count } from '../../core/text.ts';
import { isGraded } from '../measure/cells.ts';
import { rateText, TAIL } from '../measure/interval.ts';
import { jsonInterval } from './figure.ts';
import { absentStress, fewestPlanned } from './gaps.ts';
import type { LimitTest } from './limit.ts';
import type { Rule } from './rules.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

/** Whether the rule holds a plain share of trials to a limit, which may be looked at after every round. */
export function isSequential({ figure, limit }: Rule, design: LimitTest['design']): boolean {
  // A corrected interval does not allow for repeated looks.
  if (design.judges?.some(({ calibration }) => calibration)) return false;
  return limit !== null && figure.counts !== undefined && figure.k(design) === 1;
}

/** The first verdict that the whole rounds reach, and the round that reached it. */
export function evaluateInRounds(test: LimitTest, rounds: number): Finding & { round: number } {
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
    estimate: jsonInterval(estimate),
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

/** The test is quickest when the truth is this far from the edge. */
const DISTANCE = 0.15;
/** A larger plan keeps Ville's threshold. Working out a lower one takes the square of its size, and saves little. */
const LARGEST_CALIBRATED = 2000;

/** A claim that a rate is above `edge`, looked at after each round but the last. */
interface Looks {
  edge: number;
  tasks: number;
  rounds: number;
  /** The chance allowed of ever accepting it, when the rate is on the edge. */
  tail: number;
}

const thresholds = new Map<string, number>();

/** Says whether so many hits and misses are enough to accept the claim. */
export function boundary(looks: Looks): (hits: number, misses: number) => boolean {
  const key = JSON.stringify(looks);
  const threshold = thresholds.get(key) ?? calibrated(looks);
  thresholds.set(key, threshold);
  const evidence = logRatio(looks.edge);
  return (hits, misses) => evidence(hits, misses) >= threshold;
}

function logRatio(edge: number): (hits: number, misses: number) => number {
  const rate = edge + DISTANCE < 1 ? edge + DISTANCE : (edge + 1) / 2;
  const [perHit, perMiss] = [Math.log(rate / edge), Math.log((1 - rate) / (1 - edge))];
  // At an edge of 0 or 1 one weight is not finite, and must count only if its outcome was seen.
  return (hits, misses) => (hits && hits * perHit) + (misses && misses * perMiss);
}

/**
 * On the edge, the likelihood ratio ever reaches 1/tail with a chance of at most tail (Ville, 1939). With few, large
 * rounds that chance is far less, and trials are wasted. So the threshold is lowered until the chance is tail
 * for tasks of equal rates. Unequal ones make a round's total vary less (Hoeffding, 1956).
 */
function calibrated(looks: Looks): number {
  let [tooLow, safe] = [0, -Math.log(looks.tail)];
  if (looks.tasks * looks.rounds > LARGEST_CALIBRATED) return safe;
  while (safe - tooLow > 0.001) {
    const middle = (tooLow + safe) / 2;
    if (chanceOfReaching(middle, looks) <= looks.tail) safe = middle;
    else tooLow = middle;
  }
  return safe;
}

function chanceOfReaching(threshold: number, { edge, tasks, rounds }: Looks): number {
  const evidence = logRatio(edge);
  const last = tasks * (rounds - 1);
  // By the number of hits so far: the chance of having them, and of not having stopped.
  const open = new Float64Array(last + 1).fill(1, 0, 1);
  let reached = 0;
  for (let seen = 1; seen <= last; seen++) {
    for (let hits = seen; hits >= 0; hits--) {
      const chance = (open[hits] ?? 0) * (1 - edge) + (hits > 0 ? (open[hits - 1] ?? 0) * edge : 0);
      const stops = seen % tasks === 0 && evidence(hits, seen - hits) >= threshold;
      open[hits] = stops ? 0 : chance;
      if (stops) reached += chance;
    }
  }
  return reached;
}
