import type { CellKey, Trial } from '../../../core/trial.ts';
import { sameCell } from '../../../core/trial.ts';
import { exceeds } from '../arithmetic.ts';
import { type Cell, isGraded } from '../cells.ts';
import { costsOf } from '../cost.ts';
import type { Interval } from '../interval.ts';
import type { Contender } from './contenders.ts';
import { cheapestFirst, frontier, type Price, retried } from './frontier.ts';

export interface Standing extends Interval {
  /** From 1. Equal figures share a rank. */
  rank: number;
  label: string;
}

export interface CostPoint {
  label: string;
  /** 1 is the agent as it was run. More is computed: retry until it passes, up to that many tries in all. */
  tries: number;
  /** The mean for one task. */
  cost: number;
  /** The chance that the task gets done, with its 95% bounds. */
  reliability: number;
  low: number;
  high: number;
  /** Whether no other point is at least as good on both and better on one. */
  onFrontier: boolean;
}

export interface CostFrontier {
  /** Tokens stand in where some price is not known. */
  unit: 'usd' | 'tokens';
  /** Cheapest first. */
  points: CostPoint[];
}

const TRIES = [1, 2, 3, 5];

/** From the best down, without those that have no such figure. */
export function ranked(
  contenders: readonly Contender[],
  figure: (contender: Contender) => Interval | null,
): Standing[] {
  const all = contenders.flatMap((contender) => {
    const found = figure(contender);
    return found ? { label: contender.label, value: found.value, low: found.low, high: found.high } : [];
  });
  return all
    .map((own) => ({ rank: 1 + all.filter(({ value }) => exceeds(value, own.value)).length, ...own }))
    .sort((a, b) => a.rank - b.rank);
}

/** Cost against success in one cell. Null unless every contender's cost, or else its tokens, is known. */
export function costFrontier(contenders: readonly Contender[], key: CellKey): CostFrontier | null {
  const entries = contenders.flatMap(({ label, agent }) => {
    const cell = agent.cells.find((each) => sameCell(each.key, key));
    return cell ? { label, cell } : [];
  });
  const graded = ({ trials }: Cell): Trial[] => trials.filter(isGraded);
  const priced = entries.every(({ cell }) => costsOf(graded(cell)) !== null);
  const counted = entries.every(({ cell }) => graded(cell).some((trial) => (tokens(trial) ?? 0) > 0));
  if (!priced && !counted) return null;
  const price: Price = priced ? ({ usage }) => usage.usd ?? 0 : tokens;

  const points = entries.flatMap(({ label, cell }) =>
    TRIES.flatMap((tries) => {
      const found = retried(cell, tries, price);
      if (!found) return [];
      const { value, low, high } = found.reliability;
      return { label, tries, cost: found.cost, reliability: value, low, high };
    }).filter((point, index, all) => exceeds(point.reliability, all[index - 1]?.reliability ?? -1)),
  );
  if (points.filter(({ tries }) => tries === 1).length < contenders.length) return null;
  const best = new Set(frontier(points));
  return {
    unit: priced ? 'usd' : 'tokens',
    points: points.map((point) => ({ ...point, onFrontier: best.has(point) })).sort(cheapestFirst),
  };
}

function tokens({ usage, resources }: Trial): number | null {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, reasoningTokens } = usage;
  if (inputTokens === null || outputTokens === null) return resources.modelCalls === 0 ? 0 : null;
  return (
    inputTokens + outputTokens + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0) + (reasoningTokens ?? 0)
  );
}
