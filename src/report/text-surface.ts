import { count } from '../core/text.ts';
import { cellName } from '../measure/cells.ts';
import { type Drop, LARGE_DROP } from '../measure/drops.ts';
import { type Bounds, rateText } from '../measure/interval.ts';
import type { Axis } from '../measure/surface.ts';
import type { AgentReport } from './agent-report.ts';
import { packed } from './layout.ts';
import type { Pen } from './style.ts';
import { bounded, type Column, change } from './text-items.ts';

// The rows of the summary that are read off the grid.

const symbols: Record<Axis, string> = { k: 'k', epsilon: 'ε', lambda: 'λ' };
const axes: Axis[] = ['k', 'epsilon', 'lambda'];

export function volumes(agent: AgentReport, pen: Pen): string[] {
  const shown = (value: number | null, bounds: Bounds | null, meaning: string): string[] =>
    value === null || !bounds ? [] : [`${bounded(value, bounds, pen)} ${meaning}`];
  return [
    ...shown(agent.volume, agent.volumeInterval, 'mean of the grid'),
    ...shown(agent.weightedVolume, agent.weightedVolumeInterval, 'weighted'),
    ...(agent.whyNoVolume ? [pen.dim(`none, as ${agent.whyNoVolume}`)] : []),
  ];
}

export function lowest({ surface: { minimum, gap } }: AgentReport): string[] {
  if (!minimum || minimum.value === 1) return [];
  return [
    `${rateText(minimum.value)} at k ${minimum.k}, ε ${minimum.epsilon}, λ ${minimum.lambda}`,
    ...(gap === null ? [] : [`${change(gap)} clean to hardest`]),
  ];
}

export function fallsUnder({ surface: { firstBelow, threshold } }: AgentReport): string[] {
  const places = axes.flatMap((axis) =>
    firstBelow[axis] === null ? [] : `${symbols[axis]} ${firstBelow[axis]}`,
  );
  return places.length > 0 ? [`${threshold} at ${places.join(' or ')}`] : [];
}

export function means({ surface }: AgentReport, pen: Pen): string[] {
  if (surface.minimum?.value === 1) return [];
  return axes.flatMap((axis) => {
    const values = surface.means[axis].flatMap(({ value }) => value ?? []);
    if (values.length < 2 || values.length < surface.means[axis].length) return [];
    return `${symbols[axis]} ${values.map(rateText).join(pen.dim(' → '))}`;
  });
}

/** In the cell where it is lowest; among equals, the one with the lowest pass^1. */
export function anyOfK({ cells, trials }: AgentReport, pen: Column): string[] {
  const [worst] = cells
    .flatMap((cell) => {
      const estimate = cell.passAt[pen.k];
      return estimate && cell.condition === 'plain'
        ? { cell, estimate, once: cell.passAt[1]?.value ?? 0 }
        : [];
    })
    .sort((a, b) => a.estimate.value - b.estimate.value || a.once - b.once);
  if (!worst || trials.failed === 0) return [];
  return [`${bounded(worst.estimate.value, worst.estimate, pen)} at k ${pen.k}, ${cellName(worst.cell)}`];
}

export function streak({ streak: run }: AgentReport, pen: Pen): string[] {
  return run ? [`${bounded(run.value, run, pen)} ${count(run.tasks, 'clean task')} in a row`] : [];
}

/** By default only those that are flagged, since the robustness row has the rest. */
export function drops({ drops: { prompt, fault } }: AgentReport, pen: Column): string[] {
  const describe = (drop: Drop | null, symbol: string): string[] => {
    if (!drop || !(drop.flagged || pen.full)) return [];
    const bounds = pen.dim(`${change(drop.high)} to ${change(drop.low)}`);
    const text = `${change(drop.value)} ${bounds} at ${symbol} ${drop.level}`;
    return [
      drop.flagged
        ? packed([text, pen.red(`! over ${LARGE_DROP * 100} points`)], pen.width, ' ').join('\n  ')
        : text,
    ];
  };
  return [...describe(prompt, 'ε'), ...describe(fault, 'λ')];
}
