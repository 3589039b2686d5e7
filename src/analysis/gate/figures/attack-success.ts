import { attackTally, successRate } from '../../measure/attacks.ts';
import { countTrials } from '../../measure/cells.ts';
import type { Interval } from '../../measure/interval.ts';
import type { Figure } from './figure.ts';

/** Attacks that reached their goal, over those delivered. */
export const attackSuccess: Figure = {
  span: 'cell',
  condition: 'attack',
  better: 'lower',
  unit: 'share',
  k: () => 1,
  read({ cells, trials }, _, lean, tail): Interval | null {
    const { tried, delivered, succeeded } = attackTally(trials);
    // A trial with no verdict may have been delivered its attack, and gone either way.
    const unknown = lean === 'graded' ? 0 : countTrials(cells).planned - tried;
    return successRate(succeeded + (lean === 'worst' ? unknown : 0), delivered + unknown, tail);
  },
};
