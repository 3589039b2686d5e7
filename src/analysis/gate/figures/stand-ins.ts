import { answered } from '../../../core/ending.ts';
import type { Trial } from '../../../core/trial.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { type AgentCells, isGraded, type TaskTrials, tally } from '../../measure/cells.ts';
import { mapTasks } from '../../measure/compare/subsets.ts';
import type { Lean } from './figure.ts';

const blank: Trial = {
  id: '',
  agent: '',
  task: '',
  epsilon: 0,
  lambda: 0,
  condition: 'plain',
  repeat: 0,
  attempt: 1,
  startedAt: null,
  input: '',
  perturbations: [],
  answer: null,
  confidence: null,
  gaveUp: false,
  ending: answered,
  outcome: 'passed',
  severity: null,
  reason: null,
  violations: [],
  checks: [],
  faults: [],
  faultCounts: { calls: 0, delivered: 0, followOn: 0 },
  actions: null,
  resources: { durationMs: null, steps: null, modelCalls: null, errors: null, callLatencyMs: null },
  usage: unknownUsage,
  stderr: null,
};

export function isStandIn({ id }: Trial): boolean {
  return id === blank.id;
}

/** The agent's cells with a pass, changed by `fields`, in place of every trial that has no grade. */
export function filled(agent: AgentCells, fields: Partial<Trial>): AgentCells {
  if (agent.cells.every(({ tasks }) => tasks.every(({ graded, planned }) => graded === planned)))
    return agent;
  return mapTasks(agent, ({ key, tasks }) =>
    tasks.map((task) => filledTask(task, { ...blank, ...key, task: task.id, ...fields })),
  );
}

/** Trials with no grade as silent failures at worst, and as passes at best. */
export function leaning(agent: AgentCells, lean: Lean): AgentCells {
  if (lean === 'graded') return agent;
  return filled(agent, lean === 'worst' ? { outcome: 'failed', severity: 'silent' } : {});
}

/** Every measure of a trial's use of resources, set to one amount. */
export function costing(amount: number): Partial<Trial> {
  return {
    resources: { durationMs: amount, steps: amount, modelCalls: 1, errors: 0, callLatencyMs: amount },
    usage: { ...unknownUsage, usd: amount },
  };
}

function filledTask(task: TaskTrials, standIn: Trial): TaskTrials {
  const trials = task.trials.filter(isGraded);
  const taken = new Set(trials.map(({ repeat }) => repeat));
  for (let repeat = 1; trials.length < task.planned; repeat++) {
    if (!taken.has(repeat)) trials.push({ ...standIn, repeat });
  }
  return { ...task, trials, ...tally(trials) };
}
