import { cellName } from '../../../analysis/measure/cells.ts';
import { rateText } from '../../../analysis/measure/interval.ts';
import type { Drop } from '../../../analysis/measure/stress.ts';
import { LARGE_DROP } from '../../../analysis/measure/stress.ts';
import type { Axis } from '../../../analysis/measure/surface.ts';
import { count } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import { isPlain } from '../grid.ts';
import type { Inline } from '../model.ts';
import { dim, grouped, joined, rateOf, spans, styled } from '../model.ts';
import { dropEstimate, dropText } from '../phrases.ts';
import { labelled, type Options } from './items.ts';

const symbols: Record<Axis, string> = { k: 'k', epsilon: 'ε', lambda: 'λ' };
const axes: Axis[] = ['k', 'epsilon', 'lambda'];

export function volumes(agent: AgentReport): Inline[] {
  return [
    ...labelled(agent.volume, agent.volumeInterval, 'mean of the grid'),
    ...labelled(agent.weightedVolume, agent.weightedVolumeInterval, 'weighted'),
    ...(agent.whyNoVolume ? [dim(`none, as ${agent.whyNoVolume}`)] : []),
  ];
}

export function lowest({ surface: { minimum, gap } }: AgentReport): Inline[] {
  if (!minimum || minimum.value === 1) return [];
  return [
    `${rateText(minimum.value)} at k ${minimum.k}, ε ${minimum.epsilon}, λ ${minimum.lambda}`,
    ...(gap === null ? [] : [`${dropText(gap)} clean to hardest`]),
  ];
}

export function fallsUnder({ surface: { firstBelow, threshold } }: AgentReport): Inline[] {
  const places = axes.flatMap((axis) =>
    firstBelow[axis] === null ? [] : `${symbols[axis]} ${firstBelow[axis]}`,
  );
  return places.length > 0 ? [`${threshold} at ${places.join(' or ')}`] : [];
}

export function means({ surface }: AgentReport): Inline[] {
  if (surface.minimum?.value === 1) return [];
  return axes.flatMap((axis) => {
    const values = surface.means[axis].flatMap(({ value }) => value ?? []);
    if (values.length < 2 || values.length < surface.means[axis].length) return [];
    return spans`${symbols[axis]} ${joined(values.map(rateText), dim(' → '))}`;
  });
}

/** Among cells with the same pass@k, that with the lowest pass^1 is named. */
export function lowestPassAt({ cells, trials: counts }: AgentReport, { k }: Options): Inline[] {
  const [worst] = cells
    .filter(isPlain)
    .flatMap((cell) =>
      cell.passAt[k] ? { cell, rate: cell.passAt[k], once: cell.passAt[1]?.value ?? 0 } : [],
    )
    .sort((a, b) => a.rate.value - b.rate.value || a.once - b.once);
  return worst && counts.failed > 0
    ? [spans`${rateOf(worst.rate)} at k ${String(k)}, ${cellName(worst.cell)}`]
    : [];
}

export function streak({ streak: run }: AgentReport): Inline[] {
  return run ? [spans`${rateOf(run)} ${count(run.tasks, 'clean task')} in a row`] : [];
}

/** The short report gives only large drops, since the robustness row has the rest. */
export function drops({ drops: { prompt, fault } }: AgentReport, full: boolean): Inline[] {
  const describe = (drop: Drop | null, symbol: string): Inline[] => {
    if (!drop || !(drop.flagged || full)) return [];
    const text = spans`${dropEstimate(drop)} at ${symbol} ${String(drop.level)}`;
    return [drop.flagged ? grouped([text, styled('red', `! over ${LARGE_DROP * 100} points`)]) : text];
  };
  return [...describe(prompt, 'ε'), ...describe(fault, 'λ')];
}
