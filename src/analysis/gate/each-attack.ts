import type { AgentCells } from '../measure/cells.ts';
import { tally } from '../measure/cells.ts';
import { mapTasks, narrowed } from '../measure/compare/subsets.ts';
import type { Target } from './targets.ts';

/** The agent's trials that a target covers. One that broke before its attack was noted, or never ran, may be of any attack. */
export function coveredBy(whole: AgentCells, target: Target): AgentCells {
  const agent = narrowed(whole, target);
  if (target.attack === undefined) return agent;
  return mapTasks(agent, ({ tasks }) =>
    tasks.map(({ id, planned, trials }) => {
      const own = trials.filter(({ attack }) => !attack || attack.name === target.attack);
      return { id, planned: planned - trials.length + own.length, trials: own, ...tally(own) };
    }),
  );
}
