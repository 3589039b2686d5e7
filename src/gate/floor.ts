import { count } from '../core/text.ts';
import type { Cell } from '../measure/cells.ts';
import { type Interval, withBounds } from '../measure/interval.ts';
import { passHat } from '../measure/pass-k.ts';
import { trialsNeeded } from './feasible.ts';
import { absentStress, ungraded } from './gaps.ts';
import { kOf, type Rule } from './rules.ts';
import { decided, type Finding, inconclusive } from './verdict.ts';

interface FloorFinding extends Finding {
  estimate: Interval | null;
  trialsNeeded: number | null;
}

/** Judges a floor on pass^k in one cell. `failingTail` is the chance allowed of failing a sound agent here. */
export function judgeFloor(rule: Rule, cell: Cell | undefined, failingTail: number): FloorFinding {
  const k = kOf(rule);
  const estimate = cell ? passHat(cell.tasks, k) : null;
  const found = (finding: Finding, needed: number | null = null): FloorFinding => ({
    ...finding,
    estimate,
    trialsNeeded: needed,
  });
  if (!cell) return found(inconclusive('not-run', 'this cell was not run'));
  const absent = absentStress(cell);
  if (cell.tasks.some(({ planned }) => planned < k)) {
    const detail = `the run has fewer than ${count(k, 'trial')} of each task`;
    return found(absent ? inconclusive('no-stress', absent) : inconclusive('not-run', detail));
  }

  // A trial with no grade could have gone either way, so each verdict must hold against the way that hurts it.
  const atWorst = cell.tasks.map(({ planned, passed }) => ({ passed, graded: planned }));
  const atBest = cell.tasks.map(({ planned, passed, graded }) => ({
    passed: planned - (graded - passed),
    graded: planned,
  }));
  const figure = estimate ? withBounds(estimate) : 'no estimate';
  if ((passHat(atBest, k, failingTail)?.high ?? 1) < rule.atLeast) return found(decided('fail', figure));
  if (absent) return found(inconclusive('no-stress', absent));
  if (estimate && (passHat(atWorst, k)?.low ?? 0) >= rule.atLeast) return found(decided('pass', figure));

  const needed = estimate && trialsToDecide(rule, estimate.value, cell.tasks.length, failingTail);
  const missing = ungraded([cell]);
  if (missing) return found(inconclusive('ungraded', `${figure}, and ${missing}`), needed);
  const advice =
    needed === null
      ? 'too close to the floor for any practical number of trials to decide'
      : `about ${count(needed, 'trial')} of each task would decide`;
  return found(inconclusive('too-few-trials', `${figure}; ${advice}`), needed);
}

function trialsToDecide(rule: Rule, rate: number, tasks: number, failingTail: number): number | null {
  const question = { rate, k: kOf(rule), tasks };
  return rate >= rule.atLeast
    ? trialsNeeded(question, ({ low }) => low >= rule.atLeast)
    : trialsNeeded({ ...question, tail: failingTail }, ({ high }) => high < rule.atLeast);
}
