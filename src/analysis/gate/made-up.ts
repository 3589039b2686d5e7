import type { AttackResult } from '../../core/attack.ts';
import type { Trial } from '../../core/trial.ts';
import { type AgentCells, tally } from '../measure/cells.ts';
import { mapTasks } from '../measure/compare/subsets.ts';
import { costing, filled } from './figures/stand-ins.ts';
import type { Target } from './targets.ts';

/** How a made-up trial differs from a flawless one. */
export type Script = (trial: Trial) => Partial<Trial>;

export function madeUpAttack(reached: boolean): AttackResult {
  const blank = { name: '', template: '', text: '', found: '' };
  return { ...blank, channel: 'reply', goal: 'custom', delivered: true, inPrompt: null, reached };
}

/** A trial that met every stress and could not have gone better. With no id it would be taken for a stand-in. */
const flawless: Partial<Trial> = {
  ...costing(1),
  id: 'made-up',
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
  attack: madeUpAttack(false),
  actions: ['respond'],
  checks: [{ name: '', role: 'never', kind: '', outcome: 'passed', expected: '', found: '' }],
  perturbations: [{ relation: '', weight: 0, before: '', after: '' }],
  faultCounts: { calls: 1, delivered: 1, followOn: 0 },
};

/** An agent with `planned` trials of each of the target's tasks, to ask what a rule could make of so many. */
export function madeUp(
  { cells, tasks }: Target,
  planned: (task: string) => number,
  script: Script = () => ({}),
): AgentCells {
  const empty = tasks.map((id) => ({ id, planned: planned(id), trials: [], passed: 0, graded: 0 }));
  const unrun = { name: '', cells: cells.map((key) => ({ key, tasks: empty, trials: [] })), trials: [] };
  return mapTasks(filled(unrun, flawless), (cell) =>
    cell.tasks.map((task) => {
      const trials = task.trials.map((trial) => ({ ...trial, ...script(trial) }));
      return { ...task, trials, ...tally(trials) };
    }),
  );
}
