import { distance } from 'fastest-levenshtein';
import { seededRandom } from '../../../core/random.ts';
import type { Trial } from '../../../core/trial.ts';
import { effectiveSize, mean, squaredDeviations } from '../arithmetic.ts';
import { type AgentCells, cellAt, isGraded } from '../cells.ts';
import { groupBy } from '../grouping.ts';
import { type Bounds, clopperPearson } from '../interval.ts';
import { type Metric, type MetricValue, missing, overTasks, ratio } from './metric.ts';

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
  const needs = 'Run each task at least twice at ε 0, λ 0, recording its time or cost.';
  const tasks = repeated(agent);
  const scores = tasks.flatMap((trials) => {
    const spread = mean(
      resources.flatMap((used) => variation(trials.map(used).filter((amount) => amount !== null))),
    );
    return spread === null ? [] : { value: Math.exp(-spread), trials: trials.length };
  });
  // Counts of calls can show that an agent is unsteady. One call in every trial says nothing of what that call took.
  const isMeasured = tasks.some((trials) =>
    trials.some(({ usage, resources }) => usage.usd || resources.durationMs),
  );
  return isMeasured || scores.some(({ value }) => value < 1) ? meanOf(scores, needs) : missing(needs);
};

/** The graded clean trials of each task that has two or more. */
function repeated({ cells }: AgentCells): Trial[][] {
  const tasks = cellAt(cells, 0, 0)?.tasks ?? [];
  return tasks.filter(({ graded }) => graded >= 2).map(({ trials }) => trials.filter(isGraded));
}

function trajectories(agent: AgentCells, likeness: Likeness): MetricValue {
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
): MetricValue {
  if (scores.length === 0) return missing(needs);
  const pairs = effectiveSize(scores.map(({ trials }) => Math.floor(trials / 2)));
  return overTasks({
    rows: scores.map(({ value }) => [value, 1]),
    of: ratio,
    atLeast: (value, tail) => doubt(value, pairs, tail),
  });
}

/** How alike two trajectories are, from 0 to 1. Each action is one character. */
type Likeness = (a: Trajectory, b: Trajectory) => number;

interface Trajectory {
  text: string;
  /** How often it takes each action. */
  uses: Map<string, number>;
  /** How many trials took it. */
  count: number;
}

/** 1 − the Jensen–Shannon divergence, in bits, of the actions' frequencies. */
const sameMix: Likeness = (a, b) => {
  // An action that only one side has adds nothing.
  let likeness = 0;
  for (const [action, uses] of a.uses) {
    const p = uses / a.text.length;
    const q = (b.uses.get(action) ?? 0) / b.text.length;
    if (q > 0) likeness += (p * Math.log2(1 + q / p) + q * Math.log2(1 + p / q)) / 2;
  }
  return Math.min(1, likeness);
};

export const sameOrder: Likeness = ({ text: a }, { text: b }) =>
  1 - distance(a, b) / Math.max(a.length, b.length);

/** The mean likeness of all pairs. Where more than `mostPairs` differ, it is of that many, drawn with a fixed seed. */
export function meanLikeness(
  trials: readonly (readonly string[])[],
  likeness: Likeness,
  mostPairs: number,
): number {
  const texts = encoded(trials);
  const kinds = [...groupBy(texts, (text) => text)].map(([text, { length }]) => trajectoryOf(text, length));
  if (pairsOf(kinds.length) > mostPairs) {
    const all = kinds.flatMap((kind) => Array.from({ length: kind.count }, () => kind));
    return sampledLikeness(all, likeness, mostPairs);
  }
  let total = 0;
  for (const [i, a] of kinds.entries()) {
    total += pairsOf(a.count);
    for (const b of kinds.slice(0, i)) total += a.count * b.count * likeness(a, b);
  }
  return total / pairsOf(texts.length);
}

function sampledLikeness(all: readonly Trajectory[], likeness: Likeness, pairs: number): number {
  const random = seededRandom('pairs');
  let total = 0;
  for (let pair = 0; pair < pairs; pair++) {
    const first = Math.floor(random() * all.length);
    const [a, b] = [all[first], all[(first + 1 + Math.floor(random() * (all.length - 1))) % all.length]];
    if (a && b) total += likeness(a, b);
  }
  return total / pairs;
}

function pairsOf(count: number): number {
  return (count * (count - 1)) / 2;
}

function encoded(trials: readonly (readonly string[])[]): string[] {
  const letters = new Map<string, string>();
  const letterOf = (name: string): string => {
    const letter = letters.get(name) ?? String.fromCharCode(letters.size);
    letters.set(name, letter);
    return letter;
  };
  return trials.map((actions) => actions.map(letterOf).join(''));
}

function trajectoryOf(text: string, count: number): Trajectory {
  const uses = new Map<string, number>();
  for (const letter of text.split('')) uses.set(letter, (uses.get(letter) ?? 0) + 1);
  return { text, uses, count };
}
