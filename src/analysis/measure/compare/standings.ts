import { basename } from 'node:path';
import type { Run } from '../../../core/run.ts';
import { type CellKey, sameCell, type Trial } from '../../../core/trial.ts';
import { exceeds, mean, sum } from '../arithmetic.ts';
import { type AgentCells, arrange, type Cell, isGraded, type TaskTrials } from '../cells.ts';
import { costsOf } from '../cost.ts';
import type { Interval } from '../interval.ts';
import { allPass, passAt } from '../pass-k.ts';

/** One agent of one run. */
export interface Contender {
  /** Short, and unlike any other's. */
  label: string;
  /** The run's place among those compared, from 0. */
  run: number;
  agent: AgentCells;
}

export function contendersIn(runs: readonly Run[]): Contender[] {
  const names = runNames(runs);
  return runs.flatMap((run, index) =>
    arrange(run).map((agent, _, { length }) => ({
      label: [runs.length > 1 ? (names[index] ?? []) : [], runs.length === 1 || length > 1 ? agent.name : []]
        .flat()
        .join(': '),
      run: index,
      agent,
    })),
  );
}

/** Whom a contender is measured against: its namesake in the first run, or else that run's first agent. */
export function opponentOf(contender: Contender, all: readonly Contender[]): Contender | undefined {
  const [first] = all;
  if (all.every(({ run }) => run === 0)) return contender === first ? undefined : first;
  if (contender.run === 0) return undefined;
  return all.find(({ run, agent }) => run === 0 && agent.name === contender.agent.name) ?? first;
}

function runNames(runs: readonly Run[]): string[] {
  const paths = runs.map(({ location }) => location);
  const distinct = [paths.map((path) => basename(path)), paths].find(
    (names) => new Set(names).size === runs.length,
  );
  return distinct ?? paths.map((path, index) => `${basename(path)} (${index + 1})`);
}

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

interface Option {
  cost: number;
  reliability: number;
}

/**
 * The options that no other beats on both cost and reliability, cheapest first (Kapoor et al., arXiv 2407.01502).
 * Figures that agree to nine digits are taken as equal.
 *
 * @example
 * frontier([{ name: 'a', cost: 2, reliability: 0.9 }, { name: 'b', cost: 3, reliability: 0.8 }]); // only a
 */
export function frontier<Item extends Option>(options: readonly Item[]): Item[] {
  const hasEdge = (a: Option, b: Option): boolean =>
    exceeds(b.cost, a.cost) || exceeds(a.reliability, b.reliability);
  return options
    .filter((option) => !options.some((other) => hasEdge(other, option) && !hasEdge(option, other)))
    .sort(cheapestFirst);
}

function cheapestFirst(a: Option, b: Option): number {
  return Number(exceeds(a.cost, b.cost)) - Number(exceeds(b.cost, a.cost));
}

/** What a graded trial cost. Null if that is not known. */
type Price = (trial: Cell['trials'][number]) => number | null;

/**
 * Trying each task until it passes, `tries` times at most: the chance of success, which is pass@tries, and the
 * mean cost of a task. Null unless every task has that many graded trials, each with a price.
 */
export function retried(
  cell: Cell,
  tries: number,
  price: Price,
): { cost: number; reliability: Interval } | null {
  if (cell.tasks.some(({ graded }) => graded < tries)) return null;
  if (cell.trials.some((trial) => isGraded(trial) && price(trial) === null)) return null;
  const cost = mean(cell.tasks.map((task) => expectedCost(task, tries, price)));
  const estimate = passAt(cell.tasks, tries);
  if (cost === null || !estimate) return null;
  return { cost, reliability: { value: estimate.value, low: estimate.low, high: estimate.high } };
}

/** Over every order of the task's trials. A try is paid for when all before it failed, and failures may cost more. */
function expectedCost({ trials, passed, graded }: TaskTrials, tries: number, price: Price): number {
  const meanPrice = (wanted: string): number =>
    mean(trials.filter(({ outcome }) => outcome === wanted).map((trial) => price(trial) ?? 0)) ?? 0;
  const [ofPass, ofFailure] = [meanPrice('passed'), meanPrice('failed')];
  const failures = graded - passed;
  return sum(
    Array.from({ length: tries }, (_, earlier) => {
      const reached = allPass({ passed: failures, graded }, earlier);
      return (reached * (passed * ofPass + (failures - earlier) * ofFailure)) / (graded - earlier);
    }),
  );
}
