import type { Diagnostic } from '../../core/diagnostic.ts';
import { atPointer, isObject } from '../../core/json.ts';
import { count, figure, some } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import type { Usage } from '../../core/usage.ts';
import { ascending } from '../measure/arithmetic.ts';
import { type AgentCells, type Cell, gradedIn, type TaskTrials } from '../measure/cells.ts';
import { howMany } from '../measure/grouping.ts';
import { withConfidence } from '../measure/metrics/predictability.ts';
import { amountText, quantities, spreads } from '../measure/spread.ts';
import { type Audit, forEachAgent, warning } from './audit.ts';

/** Figures that leave out some trials, or that a median does not describe. */
export const partialFigures = forEachAgent((agent, { design }) => [
  ...tasksLeftOut(agent.cells, ascending(design.k)),
  ...partialConfidence(agent.trials),
  ...longTails(agent),
]);

function tasksLeftOut(cells: readonly Cell[], ks: readonly number[]): Diagnostic[] {
  const short = ({ tasks }: Cell, k: number): TaskTrials[] =>
    tasks.filter(({ graded, planned }) => planned > 0 && graded < k);
  const partial = (k: number): Cell[] =>
    cells.filter((cell) => short(cell, k).length > 0 && cell.tasks.some(({ graded }) => graded >= k));
  const k = ks.findLast((each) => partial(each).length > 0);
  if (k === undefined) return [];
  const ids = new Set(partial(k).flatMap((cell) => short(cell, k).map(({ id }) => id)));
  const message = `In ${count(partial(k).length, 'cell')}, pass^${k} leaves out tasks with too few graded trials: ${some([...ids])}.`;
  return [warning('tasks-left-out', `pass^${k}`, message, 'Run more trials of them.')];
}

function partialConfidence(trials: readonly Trial[]): Diagnostic[] {
  const [stated, graded] = [withConfidence(trials).length, gradedIn(trials).length];
  if (stated === 0 || stated === graded) return [];
  const message = `${figure(graded - stated)} of ${count(graded, 'graded trial')} stated no confidence, so calibration, discrimination and brier leave them out.`;
  return [warning('confidence-partial', 'confidence', message, 'Have the agent always state one.')];
}

function longTails(agent: AgentCells): Diagnostic[] {
  const all = spreads(agent);
  return quantities.flatMap((quantity) => {
    const found = all[quantity];
    if (!found?.longTail) return [];
    const [p50, p90, max] = [found.p50.value, found.p90.value, found.max].map(amountText[quantity]);
    const message = `There is a long tail in ${quantity}: the median is ${p50}, but p90 is ${p90} and the most ${max}.`;
    return warning('long-tail', quantity, message, 'Look for retries or loops.');
  });
}

/** Why a run's tokens or cost are not known, and what would provide them. */
export const unknownCost: Audit = ({ source, trials }) => {
  if (source?.type !== 'spec') return [];
  const called = (fits: (usage: Usage) => boolean): number =>
    howMany(trials, ({ resources, usage }) => resources.modelCalls && fits(usage));
  const uncounted = called(({ inputTokens }) => inputTokens === null);
  const unpriced = called(({ inputTokens, usd }) => inputTokens !== null && usd === null);
  // Nobody expects a script to have a price.
  const hasRealModel = Object.values(atPointer(source.spec, '/services') ?? {}).some(
    (service) => isObject(service) && service.type === 'model' && service.upstream,
  );
  return [
    uncounted > 0
      ? warning(
          'cost-unknown',
          'tokens',
          `Tokens and cost are unknown in ${count(uncounted, 'trial')}: a model's reply was unfinished or gave no usage.`,
          'A Chat Completions stream gives it when the agent sends stream_options: { include_usage: true }.',
        )
      : [],
    unpriced > 0 && hasRealModel
      ? warning(
          'cost-unknown',
          'prices',
          `Cost is unknown in ${count(unpriced, 'trial')}: a model has no known price.`,
          'Give it one under the service\'s "prices", with its name spelt as in the calls.',
        )
      : [],
  ].flat();
};
