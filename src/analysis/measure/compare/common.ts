import type { Design } from '../../../core/run.ts';
import { type TasksByCondition, tasksIn } from '../../../core/run.ts';
import { count, listed, some } from '../../../core/text.ts';
import { type CellKey, sameCell } from '../../../core/trial.ts';
import { sum } from '../arithmetic.ts';
import { type AgentCells, cellAt, cellName, levels } from '../cells.ts';

/** What some runs all have, and so can be compared on. */
export interface Common {
  tasks: string[];
  cells: CellKey[];
  only: TasksByCondition;
  k: number[];
  /** Whether trials with one task and repeat met the same draws. Without one seed, repeat numbers mean nothing. */
  paired: boolean;
}

export function commonTo(first: Design, ...others: readonly Design[]): Common {
  const ids = others.map(({ tasks }) => new Set(tasks.map(({ id }) => id)));
  const k = first.k.filter((level) => others.every((other) => other.k.includes(level)));
  const tasks = first.tasks.map(({ id }) => id).filter((id) => ids.every((own) => own.has(id)));
  const cells = first.cells.filter((key) => others.every(({ cells }) => cells.some((c) => sameCell(c, key))));
  const only: TasksByCondition = {};
  for (const design of [first, ...others]) {
    for (const key of cells.filter(({ condition }) => design.only?.[condition])) {
      const own = new Set(design.only?.[key.condition]);
      only[key.condition] = (only[key.condition] ?? tasks).filter((id) => own.has(id));
    }
  }
  return {
    tasks,
    cells: cells.filter(({ condition }) => only[condition]?.length !== 0),
    only,
    k: k.length > 0 ? k : [1],
    paired: first.seed !== null && others.every(({ seed }) => seed === first.seed),
  };
}

/** A sentence for each way in which the designs differ. */
export function mismatches(designs: readonly Design[], common: Common): string[] {
  const all = <Item>(of: (design: Design) => Item[]): Item[] => [...new Set(designs.flatMap(of))];
  const shared = new Set(common.tasks);
  const tasks = all((design) => design.tasks.map(({ id }) => id)).filter((id) => !shared.has(id));
  const sharedCells = common.cells.map(cellName);
  const cells = all((design) => design.cells.map(cellName)).filter((name) => !sharedCells.includes(name));
  const uneven = common.cells.filter((key) =>
    designs.some(
      (design) =>
        tasksIn(design, key).filter(({ id }) => shared.has(id)).length >
        (common.only[key.condition]?.length ?? shared.size),
    ),
  );
  const planned = all((design) => [sum(design.tasks.map(({ id, trials }) => (shared.has(id) ? trials : 0)))]);
  return [
    tasks.length > 0
      ? `The runs are compared on the ${count(shared.size, 'task')} that they share, without ${some(tasks)}.`
      : [],
    cells.length > 0
      ? `The runs are compared on the ${count(sharedCells.length, 'cell')} that they share, without ${some(cells.map((name) => `(${name})`))}.`
      : [],
    uneven.map(
      (key) => `Under ${cellName(key)}, the runs are compared only on the tasks that took it in each.`,
    ),
    all(({ k }) => k).length > common.k.length
      ? `The runs are compared at k = ${listed(common.k.map(String))} only.`
      : [],
    planned.length > 1 ? 'The runs have different numbers of trials. All of them count.' : [],
    common.paired || designs.length < 2
      ? []
      : 'The runs do not share a seed, so their trials are matched by task only and taken as independent.',
  ].flat();
}

/** A sentence if one id stands for different inputs. An imported input may differ from trial to trial. */
export function rewrittenTasks(agents: readonly AgentCells[]): string[] {
  const inputs = new Map<string, Set<string>>();
  for (const { id, trials } of agents.flatMap(({ cells }) => cellAt(cells, 0, 0)?.tasks ?? [])) {
    if (trials[0]) inputs.set(id, (inputs.get(id) ?? new Set<string>()).add(trials[0].input));
  }
  const ids = [...inputs].filter(([, texts]) => texts.size > 1).map(([id]) => id);
  return ids.length > 0
    ? [`The input of ${some(ids)} differs between the runs, and is compared all the same.`]
    : [];
}

/** Every point of the grid that these cells span, whether or not it is among them. */
export function gridOver(keys: readonly CellKey[]): CellKey[] {
  return levels(keys, 'epsilon').flatMap((epsilon) =>
    levels(keys, 'lambda').map((lambda): CellKey => ({ epsilon, lambda, condition: 'plain' })),
  );
}
