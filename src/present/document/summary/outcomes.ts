import { broken, notRun } from '../../../analysis/measure/cells.ts';
import { rateText } from '../../../analysis/measure/interval.ts';
import { figure } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import { isPlain } from '../grid.ts';
import type { Inline } from '../model.ts';
import { dim, grouped, spans, styled } from '../model.ts';
import { few, name, type Options, tally } from './items.ts';

export function trials({ trials: counts }: AgentReport, { decided }: Options): Inline[] {
  return [
    `${figure(counts.passed)} passed`,
    `${figure(counts.failed)} failed`,
    ...tally(broken(counts), 'errored', 'yellow'),
    ...tally(counts.unscored ?? 0, 'unscored'),
    ...(decided ? tally(notRun(counts), 'not needed') : tally(notRun(counts), 'still to run', 'yellow')),
  ];
}

export function score({ score: mean }: AgentReport): Inline[] {
  if (!mean?.partial) return [];
  const error = mean.taskSe === null ? '' : `task SE ${mean.taskSe.toFixed(3)}, `;
  return [spans`${mean.value.toFixed(3)} ${dim(`(${error}n ${figure(mean.trials)})`)}`];
}

export function failures({ severities: { catastrophic, silent, bounded, unknown } }: AgentReport): Inline[] {
  const known = [
    ...tally(catastrophic, 'catastrophic', 'red'),
    ...tally(silent, 'silent', 'yellow'),
    ...tally(bounded, 'bounded'),
  ];
  return known.length > 0 ? [...known, ...tally(unknown, 'of unknown severity')] : [];
}

export function taskCounts({ tasks, cells }: AgentReport): Inline[] {
  return [
    ...tally(tasks.steady.length, 'steady', 'green'),
    ...tally(tasks.flaky.length, 'flaky', 'yellow'),
    ...tally(tasks.failing.length, 'always failing', 'red'),
    ...tally(tasks.ungraded.length, 'not graded'),
    ...(cells.every(isPlain) ? [] : [dim('not counting conditions')]),
  ];
}

export function weakestTasks({ tasks }: AgentReport): Inline[] {
  return [...tasks.failing, ...tasks.flaky].map(
    ({ id, passed, graded }) => spans`${name(id)} ${dim(`(${figure(passed)}/${figure(graded)} passed)`)}`,
  );
}

/** Checks that always passed are listed too, to show which of them would have missed the failures. */
export function checks(agent: AgentReport, { full, k }: Options): Inline[] {
  const clear = agent.checks
    .filter(({ passed, graded }) => passed === graded)
    .map((check) =>
      grouped([
        spans`${styled('green', '✓')} ${name(check.name)}`,
        dim(check.role === 'never' ? 'never hit' : 'always passed'),
      ]),
    );
  const failed = agent.checks
    .filter(({ passed, graded }) => passed !== graded)
    .map(({ role, passed, graded, cells, ...check }) => {
      const values = cells.flatMap(({ passHat }) => passHat[k]?.value ?? []);
      const times = `${role === 'never' ? 'hit' : 'failed'} ${figure(graded - passed)}×`;
      const lowest = values.length > 0 ? `, lowest pass^${k} ${rateText(Math.min(...values))}` : '';
      return grouped([spans`${styled('red', '✗')} ${name(check.name)}`, dim(times + lowest)]);
    });
  return [...few(failed, full), ...few(clear, full)];
}
