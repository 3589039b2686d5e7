import type { Design } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import type { CellKey } from '../../core/trial.ts';
import { isGraded } from '../measure/cells.ts';
import { wholeRounds } from '../measure/compare/subsets.ts';
import { rateText, TAIL } from '../measure/interval.ts';
import { jsonInterval } from './figure.ts';
import { absentStress, fewestPlanned } from './gaps.ts';
import type { LimitTest } from './limit.ts';
import type { Rule } from './rules.ts';
import { decided, type EarlyFinding } from './verdict.ts';

/** Whether the first rounds estimate what all of them would. The metrics vary with their number, and attacks take turns. */
export function holdsForFewerRounds({ figure }: Pick<Rule, 'figure'>, cells: readonly CellKey[]): boolean {
  return figure.span !== 'run' && cells.every(({ condition }) => condition !== 'attack');
}

/** Whether the rule may be settled in these cells before their last round. */
export function isSequential(rule: Rule, cells: readonly CellKey[], design: Design): boolean {
  // A corrected interval does not allow for repeated looks.
  if (design.judges?.some(({ calibration }) => calibration)) return false;
  const { figure, limit } = rule;
  const isShareOfTrials = limit !== null && figure.counts !== undefined && figure.k(design) === 1;
  return isShareOfTrials || holdsForFewerRounds(rule, cells);
}

/**
 * The first verdict that the whole rounds reach on a share of trials, or of sets of k trials. Each k rounds give every
 * task one set, so the sets are independent.
 */
export function limitInRounds(test: LimitTest): EarlyFinding | undefined {
  const { figure, limit, agent, design, failingTail } = test;
  const k = figure.k(design);
  const wanted = figure.better === 'higher';
  const edge = wanted ? limit : 1 - limit;
  const tasks = agent.cells[0]?.tasks ?? [];
  const looks = Math.floor((fewestPlanned(agent) - 1) / k);
  const plan = { tasks: tasks.length, rounds: looks + 1 };
  const isAbove = boundary({ ...plan, edge, tail: TAIL });
  const isBelow = boundary({ ...plan, edge: 1 - edge, tail: failingTail });
  const settled = (verdict: 'pass' | 'fail', round: number): EarlyFinding => {
    const estimate = figure.read(agent, design, 'graded', TAIL);
    const detail = `${rateText(estimate?.value ?? 0)}, settled after ${count(round, 'round')}`;
    return { ...decided(verdict, detail), estimate: jsonInterval(estimate), round };
  };

  const needed = figure.countsAny ? 1 : k;
  const last = Math.min(looks, Math.floor(wholeRounds([agent]) / k));
  let [good, bad] = [0, 0];
  for (let look = 1; look <= last; look++) {
    for (const { trials } of tasks) {
      const graded = trials.slice((look - 1) * k, look * k).filter(isGraded);
      const hits = graded.filter((trial) => figure.counts?.(trial) === wanted).length;
      if (hits >= needed) good++;
      else if (hits + k - graded.length < needed) bad++;
    }
    const all = look * tasks.length;
    // A set that an errored trial leaves open counts against either verdict.
    if (isBelow(bad, all - bad)) return settled('fail', look * k);
    if (isAbove(good, all - good) && !absentStress(agent.cells)) return settled('pass', look * k);
  }
  return undefined;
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
