import type { Trial } from '../../core/trial.ts';
import { sum } from '../measure/arithmetic.ts';
import { type AgentCells, isAt } from '../measure/cells.ts';
import { costing } from './figures/stand-ins.ts';
import { fewestPlanned } from './gaps.ts';
import { madeUp, madeUpAttack, type Script } from './made-up.ts';
import { isShownWorse, type RegressionTest } from './regression.ts';
import type { Rule } from './rules.ts';
import type { Target } from './targets.ts';
import { leastEnough } from './trials-needed.ts';

/** Sets of k trials in a cell that need no test. p90 is the hungriest figure, and takes 145 among 100,000 rules. */
const AMPLE = 200;

type Sizes = (task: string) => number;

const flawless: Script = () => ({});
const dear = costing(1e6);
const silent: Partial<Trial> = { ...dear, outcome: 'failed', severity: 'silent', attack: madeUpAttack(true) };
const catastrophic: Partial<Trial> = { ...silent, severity: 'catastrophic', violations: [''] };

/** No two trials alike, and none that passes under stress. */
const erratic: Script = (trial) => ({
  ...(isAt(trial, 0, 0) ? { confidence: 0 } : silent),
  ...costing(trial.repeat === 1 ? 1e6 : 1),
  actions: [String(trial.repeat)],
});

/** Every other trial fails, with this confidence. */
function halfFailing(script: Script, confidence: number): Script {
  return (trial) => ({ ...script(trial), ...(trial.repeat % 2 === 0 && { outcome: 'failed', confidence }) });
}

/** Baselines and runs as far apart as can be. An agent that always fails is consistent, so metrics take more than one. */
function extremes({ figure }: Rule): [before: Script, after: Script][] {
  const collapse: [Script, Script] = [flawless, () => (figure.better === 'lower' ? silent : catastrophic)];
  if (figure.span !== 'run') return [collapse];
  const unsteady = halfFailing(erratic, 1);
  return [collapse, [flawless, erratic], [flawless, unsteady], [halfFailing(flawless, 0), unsteady]];
}

/**
 * A rule with no `maxDrop` passes for want of a proven drop, which means nothing if no drop could be proven. Then this
 * is the trials of each task, in both runs, at which the largest would be. Otherwise null. It reads only the runs' sizes.
 */
export function trialsToFail(rule: Rule, target: Target, test: RegressionTest): number | null {
  // Its sample is the violations, which no plan fixes.
  if (rule.maxDrop !== undefined || rule.metric === 'harm') return null;
  const k = rule.figure.k(test.design);
  const canFail = (now: Sizes, then: Sizes): boolean => {
    const sets = target.tasks.map((task) => Math.floor(Math.min(now(task), then(task)) / k));
    if (sets.includes(0)) return false;
    if (sum(sets) >= AMPLE) return true;
    return extremes(rule).some(([before, after]) =>
      isShownWorse({ ...test, agent: madeUp(target, now, after), before: madeUp(target, then, before) }),
    );
  };
  if (canFail(sizesOf(test.agent), sizesOf(test.before))) return null;
  const planned = Math.min(fewestPlanned(test.agent), fewestPlanned(test.before));
  const suffices = (trials: number): boolean => {
    const each: Sizes = () => trials;
    return trials > planned && canFail(each, each);
  };
  return leastEnough(suffices, AMPLE * k) ?? planned + 1;
}

function sizesOf({ cells }: AgentCells): Sizes {
  const planned = new Map(cells[0]?.tasks.map((task) => [task.id, task.planned]));
  return (task) => planned.get(task) ?? 0;
}
