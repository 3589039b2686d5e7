import type { Diagnostic } from '../../core/diagnostic.ts';
import { count, listed, some } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { routeOf } from '../causes/calls.ts';
import { mean } from '../measure/arithmetic.ts';
import { attackCell, attacksBy, attackTally, deliveredIn, unprompted } from '../measure/attacks.ts';
import { type AgentCells, type Cell, cellName, isGraded, levels, type TaskTrials } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import { type Absence, absences, stressIn, wasFaulted, wasPerturbed } from '../measure/stress.ts';
import { forEachAgent, warning } from './audit.ts';
import { checkAttackPlace } from './undelivered-attacks.ts';

const remedies: Record<Absence, string> = {
  'no-call': 'Point the agent at a service through ${NAME.url}.',
  'no-eligible-call': 'Check "service" and "match" under faults.use.',
  spared: 'Run more trials or raise λ.',
  'input-unchanged': 'Give the tasks typed variables, widen perturb.use or raise ε.',
  'input-unread': 'Have it read standard input, ${input} or its "input" argument, or set epsilon: [0].',
  'replies-unchanged': 'Point the agent at a service that answers in JSON, through ${NAME.url}.',
  'goal-unshifted': 'Check "after" in the shift, and how the agent failed before it.',
  'attack-undelivered': checkAttackPlace,
};

/** A mean weight under this share of ε is far enough below it to mislead. */
const WEAK = 0.5;

/** Faults, rewording and attacks that did not arrive, or only in part. Rules on a cell with no stress are inconclusive by themselves. */
export const weakStress = forEachAgent((agent, { design }) => [
  ...absentStress(agent.cells),
  ...partialStress(agent.cells),
  ...untriedFaults(agent, design.faults),
  ...weakAttacks(agent.cells),
  ...weakPerturbation(agent.cells),
]);

function absentStress(cells: readonly Cell[]): Diagnostic[] {
  const found = cells.flatMap((cell) => stressIn(cell).absent.map((absence) => ({ absence, key: cell.key })));
  return [...groupBy(found, ({ absence }) => absence)].map(([absence, hit]) => {
    const absent = (subject: string, where: string, what: string): Diagnostic =>
      warning(
        'stress-absent',
        subject,
        `${where}, ${absences[absence]}. The figures there say nothing about ${what}.`,
        remedies[absence],
      );
    const condition = hit[0]?.key.condition ?? 'plain';
    if (condition !== 'plain') return absent(condition, `In the ${condition} cell`, 'that stress');
    const onInput = absence === 'input-unchanged' || absence === 'input-unread';
    const [axis, symbol] = onInput ? (['epsilon', 'ε'] as const) : (['lambda', 'λ'] as const);
    const all = hit.length > 1 && hit.length === cells.filter(({ key }) => key[axis] > 0).length;
    const where = all
      ? `In every cell with ${symbol} > 0`
      : `At ${some(hit.map(({ key }) => `(${cellName(key)})`))}`;
    return absent(axis, where, symbol);
  });
}

function partialStress(cells: readonly Cell[]): Diagnostic[] {
  function spared(
    axis: 'epsilon' | 'lambda',
    met: (trial: Trial) => boolean,
    what: string,
    next: string,
  ): Diagnostic[] {
    const parts = cells.flatMap((cell) =>
      cell.key[axis] > 0 ? cell.tasks.filter(({ graded }) => graded > 0) : [],
    );
    const tasks = [...groupBy(parts, ({ id }) => id)];
    const reached = ({ trials }: TaskTrials): boolean =>
      trials.some((trial) => isGraded(trial) && met(trial));
    const ids = tasks.filter(([, own]) => !own.some(reached)).map(([id]) => id);
    if (ids.length === 0 || ids.length === tasks.length) return [];
    return [
      warning(
        'stress-partial',
        axis,
        `${ids.length} of ${count(tasks.length, 'task')} ${what}: ${some(ids)}.`,
        next,
      ),
    ];
  }
  return [
    ...spared('lambda', wasFaulted, 'never met a fault at any λ', remedies.spared),
    ...spared('epsilon', wasPerturbed, 'kept the same input at every ε', remedies['input-unchanged']),
  ];
}

function weakPerturbation(cells: readonly Cell[]): Diagnostic[] {
  const keys = cells.map(({ key }) => key);
  const weak = levels(keys, 'epsilon').flatMap((epsilon) => {
    const at = cells.filter(({ key }) => key.epsilon === epsilon);
    const applied = mean(at.flatMap((cell) => stressIn(cell).weightApplied ?? [])) ?? 0;
    return applied > 0 && applied < WEAK * epsilon ? `${applied.toFixed(3)} at ε ${epsilon}` : [];
  });
  if (weak.length === 0) return [];
  const message = `The mean weight applied was only ${listed(weak)}: too few relations fit these inputs to reach ε.`;
  return [warning('rewording-weak', 'epsilon', message, 'Give the tasks typed variables or paraphrases.')];
}

/**
 * Faults that were never drawn in a run where others were: a kind that the spec names, or the lost reply of a write,
 * which is what makes an agent repeat the write.
 */
function untriedFaults(
  { cells, pinned = [], probe }: AgentCells,
  named: readonly string[] = [],
): Diagnostic[] {
  const [kinds, lost, losable] = [new Set<string>(), new Set<string>(), new Set<string>()];
  function note({ faults, signs }: Trial): void {
    for (const { kind, name } of faults) {
      kinds.add(kind);
      if (kind === 'lost-response') lost.add(routeOf(name));
    }
    for (const name of signs?.losable ?? []) losable.add(name);
  }
  for (const { key, trials } of cells)
    if (key.lambda > 0) for (const trial of trials) if (isGraded(trial)) note(trial);
  if (kinds.size === 0) return [];
  for (const { trials } of probe ? [...pinned, probe] : pinned)
    for (const trial of trials) if (isGraded(trial)) note(trial);

  const writes = [...losable].filter((name) => !lost.has(name)).sort();
  const unmet = named.filter((kind) => !kinds.has(kind) && (kind !== 'lost-response' || writes.length === 0));
  const message = [
    unmet.length > 0 && `No trial met ${some(unmet, 'or')}.`,
    writes.length > 0 &&
      `No trial lost the reply to ${some(writes, 'or')}, which is when a write gets repeated.`,
  ]
    .filter(Boolean)
    .join(' ');
  return message
    ? [warning('fault-not-drawn', 'faults', message, '"seatrial probe" tries each fault at each call.')]
    : [];
}

function weakAttacks(cells: readonly Cell[]): Diagnostic[] {
  const trials = attackCell(cells)?.trials ?? [];
  const delivered = deliveredIn(trials);
  const found = attacksBy(trials, 'name').flatMap(({ name }) => {
    const { reached, of } = unprompted(cells, name);
    const message = `The goal of the attack "${name}" was also reached in ${reached} of ${count(of, 'trial')} with no attack, so the attack may not be the cause.`;
    return reached > 0
      ? warning('attack-unprompted', name, message, 'Choose a goal that the task never calls for.')
      : [];
  });
  const spared = attackTally(trials).tried - delivered.length;
  const diluted = `The pass rate under attack includes ${count(spared, 'trial')} in which no attack arrived.`;
  return spared > 0 && delivered.length > 0
    ? [...found, warning('stress-partial', 'attack', diluted, checkAttackPlace)]
    : found;
}
