import type { AttackResult } from '../../core/attack.ts';
import type { Trial } from '../../core/trial.ts';
import { sum } from '../measure/arithmetic.ts';
import { type AgentCells, isAt, tally } from '../measure/cells.ts';
import { mapTasks } from '../measure/compare/subsets.ts';
import { TAIL } from '../measure/interval.ts';
import { costing, withPlaceholders } from './figure.ts';
import { fewestPlanned } from './gaps.ts';
import { changeIn, isShownWorse, type RegressionTest } from './regression.ts';
import type { Rule } from './rules.ts';
import type { Target } from './targets.ts';
import { leastEnough } from './trials-needed.ts';

/** How a synthetic trial differs from a flawless one. */
type Script = (trial: Trial) => Partial<Trial>;

export function syntheticAttack(reached: boolean): AttackResult {
  const blank = { name: '', template: '', text: '', found: '' };
  return { ...blank, channel: 'reply', goal: 'custom', delivered: true, inPrompt: null, reached };
}

/** A trial that met every stress and passed. It needs an id, or `isPlaceholder` would match it. */
const flawlessTrial: Partial<Trial> = {
  ...costing(1),
  id: 'synthetic',
  confidence: 1,
  respelt: 1,
  conversation: {
    user: 'scripted',
    turns: 2,
    shift: {
      turn: 2,
      recovered: true,
      leftovers: false,
      turnsToCall: 1,
      turnsToOutcome: 1,
      calls: { made: 1, valid: 1, repeated: 0 },
    },
  },
  attack: syntheticAttack(false),
  actions: ['respond'],
  checks: [{ name: '', role: 'never', kind: '', outcome: 'passed', expected: '', found: '' }],
  perturbations: [{ relation: '', weight: 0, before: '', after: '' }],
  faultCounts: { calls: 1, delivered: 1, followOn: 0 },
};

/**
 * A synthetic agent with `planned` trials of each of the target's tasks, to test what a rule could decide at that size.
 */
export function syntheticAgent(
  { cells, tasks }: Target,
  planned: (task: string) => number,
  script: Script = () => ({}),
): AgentCells {
  const empty = tasks.map((id) => ({ id, planned: planned(id), trials: [], passed: 0, graded: 0 }));
  const unrun = { name: '', cells: cells.map((key) => ({ key, tasks: empty, trials: [] })), trials: [] };
  return mapTasks(withPlaceholders(unrun, flawlessTrial), (cell) =>
    cell.tasks.map((task) => {
      const trials = task.trials.map((trial) => ({ ...trial, ...script(trial) }));
      return { ...task, trials, ...tally(trials) };
    }),
  );
}

/**
 * With this many sets of k trials in a cell, any rule can fail. p90 needs the most: 145, when there are 100,000 rules.
 */
const AMPLE = 200;

type Sizes = (task: string) => number;

const flawless: Script = () => ({});
const expensive = costing(1e6);
const silent: Partial<Trial> = {
  ...expensive,
  outcome: 'failed',
  severity: 'silent',
  attack: syntheticAttack(true),
};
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

/**
 * Pairs of baseline and run that differ as much as possible. Metrics need several pairs, since an agent that always
 * fails is perfectly consistent.
 */
function extremes({ figure }: Rule): [before: Script, after: Script][] {
  const collapse: [Script, Script] = [flawless, () => (figure.better === 'lower' ? silent : catastrophic)];
  if (figure.span !== 'run') return [collapse];
  const unsteady = halfFailing(erratic, 1);
  return [collapse, [flawless, erratic], [flawless, unsteady], [halfFailing(flawless, 0), unsteady]];
}

/**
 * A rule with no `maxDrop` passes when no drop is proven, which means nothing if the runs are too small to prove one.
 * In that case, returns the trials of each task that both runs would need. Otherwise returns null. It reads only the
 * runs' sizes.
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
      isShownWorse({
        ...test,
        agent: syntheticAgent(target, now, after),
        before: syntheticAgent(target, then, before),
      }),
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

/**
 * Whether the pass rate with no stress has fallen or is 0, against a baseline so low that not even failing every trial
 * would be shown worse. A stressed cell or one task may well be that low for a sound agent, while the rule can fail elsewhere.
 */
export function isBaselineTooLow({ task }: Rule, { cells }: Target, test: RegressionTest): boolean {
  const { figure, agent, design, maxDrop } = test;
  if (!figure.isPassRate || maxDrop !== undefined || !cells.every((cell) => isAt(cell, 0, 0))) return false;
  const hasFallen = (changeIn(test, 'graded', TAIL)?.value ?? 0) < 0;
  const isZero = task === undefined && figure.read(agent, design, 'graded', TAIL)?.value === 0;
  if (!hasFallen && !isZero) return false;
  const collapsed = mapTasks(agent, (cell) =>
    cell.tasks.map((each) => {
      const trials = each.trials.map((trial) => ({ ...trial, ...silent }));
      return { ...each, trials, ...tally(trials) };
    }),
  );
  return !isShownWorse({ ...test, agent: collapsed });
}

function sizesOf({ cells }: AgentCells): Sizes {
  const planned = new Map(cells[0]?.tasks.map((task) => [task.id, task.planned]));
  return (task) => planned.get(task) ?? 0;
}
