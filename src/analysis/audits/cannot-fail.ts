import type { Diagnostic } from '../../core/diagnostic.ts';
import type { Trial } from '../../core/trial.ts';
import { isGraded } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';
import type { Audit } from './audit.ts';

const nothingToDoHint = 'If doing nothing is right, give the task "nothingToDo: true".';

/** Tasks that an agent would pass by doing nothing, and that some agent did pass. */
export const tasksThatCannotFail: Audit = ({ design, trials }) => {
  const suspects = new Set<string>();
  for (const { idle, task } of trials) if (idle) suspects.add(task);
  const byTask = groupBy(
    trials.filter((trial) => suspects.has(trial.task) && isGraded(trial)),
    ({ task }) => task,
  );
  return [...byTask].flatMap(([task, graded]): Diagnostic[] => {
    const passed = graded.filter(({ outcome }) => outcome === 'passed');
    if (passed.length === 0) return [];
    if (graded.every(({ idle }) => idle === 'errored')) return [ungraded(task)];
    if (!graded.some(({ idle }) => idle === 'passed')) return [];
    if (passed.every(({ checks }) => checks.some(({ role }) => role === 'expect'))) return [vacuous(task)];
    const idleAgents = [...groupBy(passed, ({ agent }) => agent)].filter(([, own]) => !own.some(acted));
    return [
      onlyNever(task),
      ...idleAgents.map(([agent]) => ({ ...didNothing(task), ...(design.agents.length > 1 && { agent }) })),
    ];
  });
};

function acted({ answer, resources }: Trial): boolean {
  return Boolean(answer || resources.steps);
}

function vacuous(task: string): Diagnostic {
  return {
    code: 'task-cannot-fail',
    subject: task,
    message: `An agent that makes no call and gives no answer passes task "${task}", so a pass proves nothing.`,
    next: `Add an "expect" that holds only once the work is done. ${nothingToDoHint}`,
    doubts: [{ task }],
  };
}

function ungraded(task: string): Diagnostic {
  return {
    ...vacuous(task),
    message: `Task "${task}" could not be graded for an agent that does nothing, so it is not known that it can fail.`,
    next: `See that the judge gives a verdict on an empty answer, and run it again. ${nothingToDoHint}`,
  };
}

/** An agent that acts still tests the task's `never` rules, so only the pass rate is in doubt. */
function onlyNever(task: string): Diagnostic {
  return {
    ...vacuous(task),
    message: `Task "${task}" has only "never" rules, so an agent that does nothing passes it, and its pass rate says nothing of the work.`,
    doubts: [{ passRate: task }],
  };
}

function didNothing(task: string): Diagnostic {
  return {
    code: 'agent-did-nothing',
    subject: task,
    message: `The agent passed task "${task}" with no call and no answer, so its "never" rules were not tested.`,
    next: `Check that the agent runs and prints its answer. ${nothingToDoHint}`,
    doubts: [{ task }],
  };
}
