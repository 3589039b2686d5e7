import type { Trial } from '../../../core/trial.ts';
import { effectiveSize, mean, squaredDeviations } from '../arithmetic.ts';
import { type AgentCells, cellAt, isGraded } from '../cells.ts';
import { type Bounds, clopperPearson } from '../interval.ts';
import { overTasks, ratio } from './bootstrap.ts';
import { type Metric, missing, type Reading } from './reading.ts';
import { type Likeness, meanLikeness, sameMix, sameOrder } from './trajectories.ts';

/** One task's value, and how many trials it rests on. */
interface Score {
  value: number;
  trials: number;
}

/** Pairs of different trajectories compared for one metric, over all tasks. It keeps a huge run's report quick. */
const MOST_PAIRS = 250_000;

const resources: ((trial: Trial) => number | null)[] = [
  (trial) => trial.usage.usd,
  (trial) => trial.resources.durationMs,
  (trial) => trial.resources.modelCalls,
  (trial) => trial.actions?.length ?? null,
  (trial) => trial.resources.errors,
  (trial) => trial.resources.callLatencyMs,
];

export const outcomeConsistency: Metric = (agent) => {
  const scores = repeated(agent).map((trials) => {
    const passed = trials.filter(({ outcome }) => outcome === 'passed').length;
    return { value: ((2 * passed) / trials.length - 1) ** 2, trials: trials.length };
  });
  // (2p − 1)² is twice the chance that two trials agree, less 1.
  return meanOf(scores, 'Run each task at least twice at ε 0, λ 0.', (value, pairs, tail) => {
    const { low, high } = clopperPearson((1 + value) / 2, pairs, tail);
    return { low: 2 * low - 1, high: 2 * high - 1 };
  });
};

export const trajectoryDistribution: Metric = (agent) => trajectories(agent, sameMix);

export const trajectorySequence: Metric = (agent) => trajectories(agent, sameOrder);

export const resourceConsistency: Metric = (agent) => {
  const scores = repeated(agent).flatMap((trials) => {
    const spread = mean(
      resources.flatMap((used) => variation(trials.map(used).filter((amount) => amount !== null))),
    );
    return spread === null ? [] : { value: Math.exp(-spread), trials: trials.length };
  });
  return meanOf(scores, 'Run each task at least twice at ε 0, λ 0, recording its time, cost or actions.');
};

/** The graded clean trials of each task that has two or more. */
function repeated({ cells }: AgentCells): Trial[][] {
  const tasks = cellAt(cells, 0, 0)?.tasks ?? [];
  return tasks.filter(({ graded }) => graded >= 2).map(({ trials }) => trials.filter(isGraded));
}

function trajectories(agent: AgentCells, likeness: Likeness): Reading {
  const tasks = repeated(agent)
    .map((trials) =>
      trials.flatMap(({ outcome, actions }) => (outcome === 'passed' && actions?.length ? [actions] : [])),
    )
    .filter(({ length }) => length >= 2);
  const mostPairs = Math.ceil(MOST_PAIRS / tasks.length);
  return meanOf(
    tasks.map((own) => ({ value: meanLikeness(own, likeness, mostPairs), trials: own.length })),
    'A task must pass twice at ε 0, λ 0, with calls that go through the gateway.',
  );
}

/** The coefficient of variation, or nothing where there is none. */
function variation(values: readonly number[]): number[] {
  const centre = mean(values);
  if (!centre || values.length < 2) return [];
  return [Math.sqrt(squaredDeviations(values) / (values.length - 1)) / centre];
}

/** Consistency compares trials with each other, so its sample is the disjoint pairs of them. */
function meanOf(
  scores: readonly Score[],
  needs: string,
  doubt: (value: number, pairs: number, tail: number) => Bounds = clopperPearson,
): Reading {
  if (scores.length === 0) return missing(needs);
  const pairs = effectiveSize(scores.map(({ trials }) => Math.floor(trials / 2)));
  return overTasks({
    rows: scores.map(({ value }) => [value, 1]),
    of: ratio,
    atLeast: (value, tail) => doubt(value, pairs, tail),
  });
}
