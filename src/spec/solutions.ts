import type { AgentOptions } from '../agents/index.ts';
import { InputError } from '../core/errors.ts';
import { count, some } from '../core/text.ts';
import { milliseconds } from '../core/time.ts';
import { hasContainer } from './containers.ts';
import type { LoadedSpec, NamedCheck, Task } from './spec.ts';

const name = 'solution';

/**
 * The spec that `run --solution` runs. Each task's reference solution is the agent, once and with no stress. No model
 * is asked, so there is no simulated user and no judge.
 */
export function withSolutions(loaded: LoadedSpec): LoadedSpec {
  const { spec } = loaded;
  const unjudged = (checks: NamedCheck[]): NamedCheck[] => checks.filter((check) => !('judge' in check));
  const [expect, never] = [unjudged(spec.expect), unjudged(spec.never)];
  const ordinary = spec.tasks.filter(({ pin }) => !pin);
  const tasks = ordinary.flatMap(({ turns: _, user: __, ...task }): Task[] => {
    const own = { expect: unjudged(task.expect), never: unjudged(task.never) };
    const isJudged = own.expect.length + expect.length < task.expect.length + spec.expect.length;
    const hasCheck = [own.expect, own.never, expect, never].some((checks) => checks.length > 0);
    // The judge may be what fails an agent that does nothing.
    return task.solution && hasCheck ? [{ ...task, ...own, ...(isJudged && { nothingToDo: true }) }] : [];
  });
  if (tasks.length === 0)
    throw new InputError(
      'no task has a "solution" and a check that needs no judge. Give a task the command that solves it.',
      loaded.placeOf(['tasks']),
    );
  const leftOut = ordinary.filter(({ id }) => !tasks.some((task) => task.id === id)).map(({ id }) => id);
  const [timeout = '60s'] = Object.values(spec.agents)
    .map((agent) => agent.timeout)
    .sort((a, b) => milliseconds(b) - milliseconds(a));
  return {
    ...loaded,
    judges: [],
    spec: {
      ...spec,
      name: `${spec.name} (solutions)`,
      solving: true,
      agents: {
        [name]: {
          command: 'exit 1',
          timeout,
          ...(tasks.every((task) => hasContainer(task, spec)) && { runs: 'inside' as const }),
        },
      },
      services: Object.fromEntries(Object.entries(spec.services).filter(([, { type }]) => type !== 'model')),
      ...{ tasks, expect, never, gaveUp: undefined, models: undefined, confidence: undefined },
      ...{ trials: 1, k: [1], epsilon: [0], lambda: [0], conditions: [], gate: [], probe: false },
    },
    notes: [
      ...(loaded.notes ?? []),
      `The tasks' own solutions ran in place of an agent${loaded.judges?.length ? ', and no judge was asked' : ''}. A task that fails here is broken.`,
      ...(leftOut.length > 0
        ? [`${count(leftOut.length, 'task')} had no solution to check: ${some(leftOut)}.`]
        : []),
    ],
  };
}

const solvers = new WeakMap<Task, AgentOptions>();

/** The agent that runs a task's solution. It is one object for each task, since slots keep agents by their options. */
export function solverOf(task: Task, shared: AgentOptions): AgentOptions {
  const { command, env } = task.solution ?? {};
  const solver = solvers.get(task) ?? { ...shared, command, env };
  solvers.set(task, solver);
  return solver;
}
