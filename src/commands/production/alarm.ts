import { arrange, cellAt, tally } from '../../analysis/measure/cells.ts';
import { type Interval, TAIL } from '../../analysis/measure/interval.ts';
import { passHat } from '../../analysis/measure/pass-k.ts';
import type { RunRecord } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';

// An e-process for a drop that may begin at any trace: a weighted sum of likelihood ratios over every starting point
// and several sizes of drop, as in Shiryaev's rule. While each trace passes with a chance of at least the floor,
// the sum is a supermartingale that starts at 1, so by Ville's inequality it ever reaches 1/TAIL with a chance of TAIL.

/** The drops looked for, as factors on the odds of failing. */
const drops = [1.3, 2, 4, 12, 60];

/** The weight left for a drop that begins after this many traces. It falls slowly, so a late one is still caught soon. */
function weightAfter(traces: number): number {
  return traces === 0 ? 1 : 0.75 / Math.sqrt(1 + (traces - 1) / 200);
}

interface Drop {
  /** Traces count from 1. The drop most likely began at `from`. */
  from: number;
  raisedAt: number;
  /** From the one to the other. */
  passed: number;
}

/** The first point at which the traces show that their pass rate has fallen under `floor`. */
export function watchRate(passes: Iterable<boolean>, floor: number): Drop | null {
  const tests = drops.map((odds) => {
    const onPass = 1 / (floor + odds * (1 - floor));
    return { onPass, onFail: odds * onPass, sum: 0, streak: 1, from: 1, passed: 0 };
  });
  let traces = 0;
  for (const passed of passes) {
    const weight = weightAfter(traces) - weightAfter(++traces);
    let total = 0;
    for (const test of tests) {
      const ratio = passed ? test.onPass : test.onFail;
      test.sum = (test.sum + weight) * ratio;
      total += test.sum;
      // Page's cumulative sum, which only dates the drop.
      if (test.streak <= 1) [test.streak, test.from, test.passed] = [1, traces, 0];
      test.streak *= ratio;
      test.passed += Number(passed);
    }
    if (total / tests.length + weightAfter(traces) < 1 / TAIL) continue;
    const best = tests.reduce((a, b) => (b.sum > a.sum ? b : a));
    return { from: best.from, raisedAt: traces, passed: best.passed };
  }
  return null;
}

export interface SuiteRate {
  agent: string;
  /** The run's own pass^1, with no stress. */
  passRate: Interval;
  /** The same by only those checks that production has too. With none in common, it is `passRate`. */
  heldTo: Interval;
  sharedChecks: string[];
}

/** Null if the agent, which may go unnamed if it is the only one, has no graded trial in the clean cell. */
export function suiteRate(run: RunRecord, checked: ReadonlySet<string>, name?: string): SuiteRate | null {
  const agents = arrange(run);
  const agent = agents.find((each) => (name === undefined ? agents.length === 1 : each.name === name));
  const cell = agent && cellAt(agent.cells, 0, 0);
  const all = cell && passHat(cell.tasks, 1);
  if (!agent || !cell || !all) return null;
  const names = cell.trials.flatMap(({ checks }) => checks.map((check) => check.name));
  const sharedChecks = [...new Set(names)].filter((check) => checked.has(check));
  const regraded = cell.tasks.map(({ trials }) =>
    tally(trials.flatMap((trial) => outcomeBy(trial, checked))),
  );
  const same = (sharedChecks.length > 0 && passHat(regraded, 1)) || all;
  const interval = ({ value, low, high }: Interval): Interval => ({ value, low, high });
  return { agent: agent.name, passRate: interval(all), heldTo: interval(same), sharedChecks };
}

/**
 * A trial's outcome by the shared checks only. Fewer checks pass more often, so against the suite's full rate a large
 * drop in production could go unnoticed.
 */
function outcomeBy(
  { outcome, checks, answer }: Trial,
  checked: ReadonlySet<string>,
): Pick<Trial, 'outcome'>[] {
  const shared = checks.filter(({ name }) => checked.has(name));
  if (outcome === 'errored' || shared.length === 0) return [];
  const crashed =
    outcome === 'failed' && (answer === null || checks.every((check) => check.outcome === 'passed'));
  return [{ outcome: crashed || shared.some((check) => check.outcome !== 'passed') ? 'failed' : 'passed' }];
}
