import type { Diagnostic } from '../../core/diagnostic.ts';
import { count } from '../../core/text.ts';
import { groupBy } from '../measure/grouping.ts';
import type { Audit } from './audit.ts';

/** Checks whose outcome was `unknown`. Missing evidence must not count as a pass. */
export const missingEvidence: Audit = ({ design, trials }) => {
  const unknown = trials.flatMap((trial) =>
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
        next: 'Check something that the record does show, such as the state of a service.',
        doubts: role === 'never' ? [{ never: name }] : ungraded.map((task) => ({ task })),
      },
    ];
  });
};
