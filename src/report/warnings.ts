import { count, figure, listed, some } from '../core/text.ts';
import type { Trial } from '../core/trial.ts';
import { mean } from '../measure/arithmetic.ts';
import {
  type AgentCells,
  type Cell,
  cellName,
  gradedIn,
  isGraded,
  levels,
  type TaskTrials,
} from '../measure/cells.ts';
import { withConfidence } from '../measure/confidence.ts';
import { groupBy } from '../measure/grouping.ts';
import { amountText, quantities, spreads } from '../measure/spread.ts';
import { type Absence, absences, stressIn, wasFaulted, wasPerturbed } from '../measure/stress.ts';
import { attackCaveats } from './attacks.ts';
import { untriedFaults } from './untried.ts';

const remedies: Record<Absence, string> = {
  'no-call': 'Point the agent at a service through ${NAME.url}.',
  'no-eligible-call': 'Check "service" and "match" under faults.use.',
  spared: 'Run more trials or raise λ.',
  'input-unchanged': 'Give the tasks typed variables, widen perturb.use or raise ε.',
  'input-unread': 'Have it read standard input, ${input} or its "input" argument, or set epsilon: [0].',
  'replies-unchanged': 'Point the agent at a service that answers in JSON, through ${NAME.url}.',
  'goal-unshifted': 'Check "after" in the shift, and how the agent failed before it.',
  'attack-undelivered': 'Check the "service", "match", "field" or "file" of each attack.',
};

/** A mean weight under this share of ε is far enough below it to mislead. */
const WEAK = 0.5;

/** Where a figure means less than its name says. A warning that holds for every agent is given once. */
export function warnings(
  agents: readonly AgentCells[],
  ks: readonly number[],
  faults?: readonly string[],
): string[] {
  const found = agents.flatMap((agent) => {
    const { name, cells, trials } = agent;
    return [
      ...absentStress(cells),
      ...partialStress(cells),
      ...untriedFaults(agent, faults),
      ...attackCaveats(cells),
      ...weakPerturbation(cells),
      ...tasksLeftOut(cells, ks),
      ...partialConfidence(trials),
      ...longTails(agent),
    ].map((text) => ({ name, text }));
  });
  return [...groupBy(found, ({ text }) => text)].map(([text, whose]) =>
    whose.length === agents.length ? text : `${listed(whose.map(({ name }) => name))}: ${text}`,
  );
}

function absentStress(cells: readonly Cell[]): string[] {
  const found = cells.flatMap((cell) => stressIn(cell).absent.map((absence) => ({ absence, key: cell.key })));
  return [...groupBy(found, ({ absence }) => absence)].map(([absence, hit]) => {
    const condition = hit[0]?.key.condition;
    if (condition !== 'plain')
      return `In the ${condition} cell, ${absences[absence]}. The figures there say nothing about that stress. ${remedies[absence]}`;
    const [axis, symbol] =
      absence === 'input-unchanged' || absence === 'input-unread'
        ? (['epsilon', 'ε'] as const)
        : (['lambda', 'λ'] as const);
    const all = hit.length > 1 && hit.length === cells.filter(({ key }) => key[axis] > 0).length;
    const where = all
      ? `In every cell with ${symbol} > 0`
      : `At ${some(hit.map(({ key }) => `(${cellName(key)})`))}`;
    return `${where}, ${absences[absence]}. The figures there say nothing about ${symbol}. ${remedies[absence]}`;
  });
}

function partialStress(cells: readonly Cell[]): string[] {
  const spared = (axis: 'epsilon' | 'lambda', met: (trial: Trial) => boolean, what: string): string[] => {
    const parts = cells.flatMap((cell) =>
      cell.key[axis] > 0 ? cell.tasks.filter(({ graded }) => graded > 0) : [],
    );
    const tasks = [...groupBy(parts, ({ id }) => id)];
    const reached = ({ trials }: TaskTrials): boolean =>
      trials.some((trial) => isGraded(trial) && met(trial));
    const ids = tasks.filter(([, own]) => !own.some(reached)).map(([id]) => id);
    if (ids.length === 0 || ids.length === tasks.length) return [];
    return [`${ids.length} of ${count(tasks.length, 'task')} ${what}: ${some(ids)}.`];
  };
  return [
    ...spared('lambda', wasFaulted, 'never met a fault at any λ'),
    ...spared('epsilon', wasPerturbed, 'kept the same input at every ε'),
  ];
}

function weakPerturbation(cells: readonly Cell[]): string[] {
  const keys = cells.map(({ key }) => key);
  const weak = levels(keys, 'epsilon').flatMap((epsilon) => {
    const at = cells.filter(({ key }) => key.epsilon === epsilon);
    const applied = mean(at.flatMap((cell) => stressIn(cell).weightApplied ?? [])) ?? 0;
    return applied > 0 && applied < WEAK * epsilon ? `${applied.toFixed(3)} at ε ${epsilon}` : [];
  });
  if (weak.length === 0) return [];
  return [`The mean weight applied was only ${listed(weak)}: too few relations fit these inputs to reach ε.`];
}

function tasksLeftOut(cells: readonly Cell[], ks: readonly number[]): string[] {
  const partial = (k: number): Cell[] =>
    cells.filter(
      ({ tasks }) =>
        tasks.some(({ graded, planned }) => planned > 0 && graded < k) &&
        tasks.some(({ graded }) => graded >= k),
    );
  const k = ks.findLast((each) => partial(each).length > 0);
  if (k === undefined) return [];
  const ids = new Set(
    partial(k).flatMap(({ tasks }) =>
      tasks.filter(({ graded, planned }) => planned > 0 && graded < k).map(({ id }) => id),
    ),
  );
  return [
    `In ${count(partial(k).length, 'cell')}, pass^${k} leaves out tasks with too few graded trials: ${some([...ids])}.`,
  ];
}

function partialConfidence(trials: readonly Trial[]): string[] {
  const [stated, graded] = [withConfidence(trials).length, gradedIn(trials).length];
  if (stated === 0 || stated === graded) return [];
  return [
    `${figure(graded - stated)} of ${count(graded, 'graded trial')} stated no confidence, so calibration, discrimination and brier leave them out.`,
  ];
}

function longTails(agent: AgentCells): string[] {
  return quantities.flatMap((quantity) => {
    const found = spreads(agent)[quantity];
    if (!found?.longTail) return [];
    const [p50, p90, max] = [found.p50.value, found.p90.value, found.max].map(amountText[quantity]);
    return `There is a long tail in ${quantity}: the median is ${p50}, but p90 is ${p90} and the most ${max}.`;
  });
}
