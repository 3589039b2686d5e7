import { type TasksByCondition, tasksIn } from '../../../core/run.ts';
import { type CellKey, sameCell } from '../../../core/trial.ts';
import { type AgentCells, type Cell, cellName, type TaskTrials, tally } from '../cells.ts';

function withTasks({ key }: Cell, tasks: TaskTrials[]): Cell {
  return { key, tasks, trials: tasks.flatMap((task) => task.trials) };
}

/** The agent with the tasks of each cell changed. */
export function mapTasks({ name, cells }: AgentCells, change: (cell: Cell) => TaskTrials[]): AgentCells {
  const changed = cells.map((cell) => withTasks(cell, change(cell)));
  return { name, cells: changed, trials: changed.flatMap((cell) => cell.trials) };
}

/** The agent's trials of these tasks in these cells. */
export function narrowed(
  agent: AgentCells,
  scope: { tasks: readonly string[]; cells: readonly CellKey[]; only?: TasksByCondition },
): AgentCells {
  const ids = new Set(scope.tasks);
  const cells = agent.cells.filter(({ key }) => scope.cells.some((wanted) => sameCell(wanted, key)));
  return mapTasks({ ...agent, cells }, ({ key, tasks }) =>
    tasksIn({ tasks, only: scope.only }, key).filter(({ id }) => ids.has(id)),
  );
}

/** The agent as if no more than this many trials of each task had been planned. */
export function firstRounds(agent: AgentCells, rounds: (task: string, cell: CellKey) => number): AgentCells {
  return mapTasks(agent, ({ key, tasks }) =>
    tasks.map((task) => {
      const [{ id, planned, trials }, last] = [task, rounds(task.id, key)];
      if (last >= planned) return task;
      const kept = trials.filter(({ repeat }) => repeat <= last);
      return { id, planned: last, trials: kept, ...tally(kept) };
    }),
  );
}

/** How many rounds, from the first, have every trial ended. */
export function wholeRounds(agents: readonly Pick<AgentCells, 'cells'>[]): number {
  let rounds = Number.POSITIVE_INFINITY;
  for (const { trials } of agents.flatMap(({ cells }) => cells.flatMap(({ tasks }) => tasks))) {
    const gap = trials.findIndex(({ repeat }, index) => repeat !== index + 1);
    rounds = Math.min(rounds, gap < 0 ? trials.length : gap);
  }
  return rounds;
}

/** Both agents, cut to the same number of trials of each task in each cell. */
export function equalRounds(a: AgentCells, b: AgentCells): [AgentCells, AgentCells] {
  const cutTo = (agent: AgentCells, other: AgentCells): AgentCells => {
    const planned = new Map(
      other.cells.map(({ key, tasks }) => [
        cellName(key),
        new Map(tasks.map((task) => [task.id, task.planned])),
      ]),
    );
    return firstRounds(agent, (task, key) => planned.get(cellName(key))?.get(task) ?? 0);
  };
  return [cutTo(a, b), cutTo(b, a)];
}

/** Both agents, less each task that either has under k graded trials of in any cell. */
export function gradedInBoth(a: AgentCells, b: AgentCells, k: number): [AgentCells, AgentCells] {
  const short = new Set(
    [...a.cells, ...b.cells].flatMap(({ tasks }) =>
      tasks.filter(({ graded }) => graded < k).map(({ id }) => id),
    ),
  );
  const without = (agent: AgentCells): AgentCells =>
    short.size === 0 ? agent : mapTasks(agent, ({ tasks }) => tasks.filter(({ id }) => !short.has(id)));
  return [without(a), without(b)];
}
