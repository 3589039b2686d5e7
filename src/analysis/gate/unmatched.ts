import type { Design } from '../../core/run.ts';
import { some } from '../../core/text.ts';
import { sameCell } from '../../core/trial.ts';
import { type AgentCells, cellName } from '../measure/cells.ts';
import { differenceOfIntervals } from '../measure/compare/difference.ts';
import { TAIL } from '../measure/interval.ts';
import { passHat } from '../measure/pass-k.ts';
import type { Baseline } from './baseline.ts';
import type { CoveredRule } from './doubts.ts';
import { inconclusive } from './verdict.ts';

/**
 * The baseline cannot judge a task that is new or has changed, and leaving it out would let an edit hide a regression.
 * So unless a floor covers them, such tasks hold the gate open where they pass clearly less often than the baseline did:
 * changed tasks than their old selves, and new ones than all of its tasks.
 */
export function unmatchedRules(
  agent: AgentCells,
  design: Design,
  baseline: Baseline,
  rated: ReadonlySet<string>,
): CoveredRule[] {
  const earlier = baseline.agents.get(agent.name);
  if (!earlier || baseline.design.tasks.length === 0) return [];
  // Each cell of each agent is a chance to stop a sound agent, once for new tasks and once for changed ones.
  const tail = TAIL / (2 * design.agents.length * agent.cells.length);
  return (['added', 'changed'] as const).flatMap((kind) => {
    const ids = new Set(baseline[kind].filter((id) => !rated.has(id)));
    for (const { key, tasks } of agent.cells) {
      const own = tasks.filter(({ id }) => ids.has(id));
      const old = earlier.cells.find((cell) => sameCell(cell.key, key))?.tasks ?? [];
      const now = passHat(own, 1, tail);
      const then = passHat(kind === 'added' ? old : old.filter(({ id }) => ids.has(id)), 1, tail);
      if (!now || !then || differenceOfIntervals(now, then).high >= 0) continue;
      const names = some(own.filter(({ passed, graded }) => passed < graded).map(({ id }) => id));
      const detail = `pass^1 is ${now.value.toFixed(3)} at ${cellName(key)}, against ${then.value.toFixed(3)} in the baseline, with failures in ${names}. Add a floor for these tasks under "gate", or make a new baseline`;
      const rule = `${kind === 'added' ? 'new' : 'changed'} tasks do as well as the baseline`;
      return {
        result: {
          rule,
          metric: null,
          agent: agent.name,
          ...inconclusive('nothing-shared', detail),
          cells: [],
        },
      };
    }
    return [];
  });
}
