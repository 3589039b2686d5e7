import { type Design, tasksIn } from '../../core/run.ts';
import { plannedCount } from './trials.ts';

/** A pilot has at most this many trials, and this share of the plan, unless one task's trials alone are more. */
const [mostTrials, mostOfPlan] = [24, 0.1];
/** It tries at most this many tasks, or repeats of them. */
const mostSamples = 8;

/**
 * The part of a design that runs first, to show what a trial costs. Tasks differ most in that, faults and conditions
 * somewhat, and rewording hardly at all. So it takes tasks from all over the list, in one cell for each λ and condition.
 */
export function pilotOf<Whole extends Design>(design: Whole): Whole {
  const { agents, tasks, pinned = [] } = design;
  const cells = design.cells.filter(
    (cell, at, all) =>
      all.findIndex(({ lambda, condition }) => lambda === cell.lambda && condition === cell.condition) === at,
  );
  const room =
    Math.min(mostTrials, mostOfPlan * plannedCount(design)) / (agents.length * (cells.length || 1));
  const samples = Math.max(1, Math.min(mostSamples, Math.floor(room)));
  const sampled = <Task extends { trials: number }>(all: readonly Task[]): Task[] => {
    const size = Math.min(samples, all.length);
    const places = new Set(
      Array.from({ length: size }, (_, at) => Math.floor(((at + 0.5) * all.length) / size)),
    );
    return all
      .filter((_, at) => places.has(at))
      .map((task) => ({ ...task, trials: Math.min(task.trials, Math.floor(samples / size)) }));
  };
  const pilot = { ...design, tasks: sampled(tasks), pinned: tasks.length > 0 ? [] : sampled(pinned) };
  return { ...pilot, cells: cells.filter((cell) => tasksIn(pilot, cell).length > 0) };
}
