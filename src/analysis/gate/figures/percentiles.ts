import { mean } from '../../measure/arithmetic.ts';
import { isGraded } from '../../measure/cells.ts';
import { costsOf } from '../../measure/cost.ts';
import { percentile, type Quantity } from '../../measure/spread.ts';
import { trialsForRate } from '../trials-needed.ts';
import type { Figure } from './figure.ts';
import { costing, filled } from './stand-ins.ts';

/** More than any trial takes, and finite, so that differences stay numbers. */
const BOUNDLESS = 1e12;

const NO_COST = `no trial has a known cost. Send the agent's model calls through a service of type "model", and list under its "prices" any model with no known price`;

/** A percentile of what one trial takes; `share` is 0.9 for p90. */
export function percentileOf(quantity: Quantity, share: number): Figure {
  return {
    span: 'cell',
    better: 'lower',
    unit: quantity,
    k: () => 1,
    lacks(agent) {
      if (!agent.trials.some(isGraded) || percentile(agent, quantity, share) !== null) return null;
      return quantity === 'cost' && agent.trials.every(({ usage }) => usage.usd === null)
        ? NO_COST
        : `the ${quantity} of some trials is not known`;
    },
    read(agent, _, lean, tail) {
      const trials = lean === 'graded' ? agent : filled(agent, costing(lean === 'worst' ? BOUNDLESS : 0));
      const found = percentile(trials, quantity, share, tail);
      return found && { ...found, high: found.high ?? Number.POSITIVE_INFINITY };
    },
    trialsUnder({ cells, trials }, limit) {
      const graded = trials.filter(isGraded);
      const amounts =
        quantity === 'cost'
          ? (costsOf(graded) ?? [])
          : graded.flatMap(({ resources }) => resources[quantity === 'time' ? 'durationMs' : 'steps'] ?? []);
      const rate = mean(amounts.map((amount) => Number(amount <= limit))) ?? 0;
      return trialsForRate({ rate, k: 1, tasks: cells[0]?.tasks.length ?? 1 }, ({ low }) => low >= share);
    },
  };
}
