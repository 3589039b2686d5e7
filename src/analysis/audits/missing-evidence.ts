import type { Diagnostic } from '../../core/diagnostic.ts';
import { count, some } from '../../core/text.ts';
import { everyTrial, isGraded } from '../measure/cells.ts';
import { distinct, groupBy } from '../measure/grouping.ts';
import { type Audit, forEachAgent, warning } from './audit.ts';

/** Checks whose outcome was `unknown`. Missing evidence must not count as a pass. */
export const missingEvidence: Audit = ({ design, trials }) => {
  const unknown = trials
    .filter(({ checks }) => checks.some(({ outcome }) => outcome === 'unknown'))
    .flatMap((trial) =>
      trial.checks.flatMap((check) => (check.outcome === 'unknown' ? { trial, check } : [])),
    );
  const alike = groupBy(unknown, ({ trial, check }) => JSON.stringify([trial.agent, check.role, check.name]));
  return [...alike.values()].flatMap((all): Diagnostic[] => {
    const [first] = all;
    if (!first) return [];
    const { name, role, found } = first.check;
    const graded = new Set(
      trials.flatMap(({ agent, task, outcome }) =>
        role === 'expect' && agent === first.trial.agent && outcome !== 'errored' ? task : [],
      ),
    );
    // A trial with an unknown `expect` is unscored, which every rule allows for, unless no trial of its task has a grade.
    const ungraded = [...new Set(all.map(({ trial }) => trial.task))].filter((task) => !graded.has(task));
    return [
      {
        code: 'missing-evidence',
        subject: name,
        ...(design.agents.length > 1 && { agent: first.trial.agent }),
        message: `The check "${name}" has no verdict in ${count(all.length, 'trial')}, such as ${first.trial.id}: ${found}.`,
        next: first.check.lacks
          ? 'Check something that the record does show, such as the state of a service.'
          : 'Correct the check, so that it can give a verdict.',
        doubts: role === 'never' ? [{ never: name }] : ungraded.map((task) => ({ task })),
      },
    ];
  });
};

/** Tasks that errored in every trial, among others that did not. More trials would not help, so `--allow-inconclusive` does not excuse them. */
export const ungradedTasks: Audit = forEachAgent((agent, { design }) => {
  // Each collected trace is a task of its own.
  if (design.collecting !== undefined) return [];
  const trials = everyTrial(agent);
  const graded = distinct(trials, (trial) => (isGraded(trial) ? [trial.task] : null));
  const tasks = [...distinct(trials, ({ task }) => [task])].filter((task) => !graded.has(task));
  if (tasks.length === 0 || graded.size === 0) return [];
  return [
    warning(
      'task-ungraded',
      'tasks',
      `No trial of ${some(tasks.map((task) => `"${task}"`))} has a grade, so the run says nothing of ${tasks.length > 1 ? 'those tasks' : 'that task'}.`,
      'Fix the cause of the errors, and run it again.',
    ),
  ];
});
