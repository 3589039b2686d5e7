import type { Quantity } from '../../../analysis/measure/spread.ts';
import { amountText } from '../../../analysis/measure/spread.ts';
import { dollars } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { dim, spans } from '../model.ts';

export function percentiles({ spread }: AgentReport, quantity: Quantity): Inline[] {
  const [found, text] = [spread[quantity], amountText[quantity]];
  if (!found) return [];
  return (['p10', 'p50', 'p90'] as const).map((label) => {
    const { value, low, high } = found[label];
    const range = high === null ? `(${text(low)} or more)` : `(${text(low)}–${text(high)})`;
    return spans`${label} ${text(value)} ${dim(range)}`;
  });
}

export function cost(agent: AgentReport, full: boolean): Inline[] {
  const { perTrial, perSuccess, perThousand } = agent.cost;
  return [
    perTrial === null ? [] : `${dollars(perTrial)} a trial`,
    perSuccess === null ? [] : `${dollars(perSuccess)} a success`,
    perThousand === null ? [] : `${dollars(perThousand)} per 1,000 runs`,
    full ? percentiles(agent, 'cost') : [],
  ].flat();
}
