import type { Flaw } from '../../core/model.ts';
import type { CellKey, CheckResult, Trial } from '../../core/trial.ts';
import { mean, sum } from './arithmetic.ts';
import { type AgentCells, type Cell, cellAt, gradedIn, gridCells, isAt, isGraded, tally } from './cells.ts';
import { byText, groupBy } from './grouping.ts';
import { type EstimateByK, forEachK, passHat, type Tally } from './pass-k.ts';

export interface TaskRecord extends Tally {
  id: string;
}

/** Tasks by how they did over the grid: passed every graded trial, some, or none. */
export interface TaskGroups {
  steady: TaskRecord[];
  /** From the lowest pass rate up. */
  flaky: TaskRecord[];
  failing: TaskRecord[];
  ungraded: TaskRecord[];
}

export function taskGroups(cells: readonly Cell[]): TaskGroups {
  const byId = groupBy(
    gridCells(cells).flatMap(({ tasks }) => tasks.filter(({ planned }) => planned > 0)),
    ({ id }) => id,
  );
  const tasks = [...byId].map(([id, parts]) => ({
    id,
    passed: sum(parts.map(({ passed }) => passed)),
    graded: sum(parts.map(({ graded }) => graded)),
  }));
  return {
    steady: tasks.filter(({ passed, graded }) => passed > 0 && passed === graded),
    flaky: tasks
      .filter(({ passed, graded }) => passed > 0 && passed < graded)
      .sort((a, b) => a.passed / a.graded - b.passed / b.graded),
    failing: tasks.filter(({ passed, graded }) => passed === 0 && graded > 0),
    ungraded: tasks.filter(({ graded }) => graded === 0),
  };
}

/** One check by itself, over the tasks that have a check of its name and role. */
export interface CheckRates extends Tally {
  name: string;
  role: CheckResult['role'];
  cells: (CellKey & { passHat: EstimateByK })[];
}

interface CheckTally extends Tally {
  name: string;
  role: CheckResult['role'];
  key: CellKey | null;
}

/** From the check that failed most often down. The trials of pinned tasks count in the totals of `never` rules, and in no cell. */
export function checkRates(
  cells: readonly Cell[],
  ks: readonly number[],
  pinned: readonly { trials: Trial[] }[] = [],
): CheckRates[] {
  const all = [
    ...cells.flatMap(({ key, tasks }) => talliesIn(tasks, key)),
    ...talliesIn(pinned, null).filter(({ role }) => role === 'never'),
  ];
  const byCheck = groupBy(all, ({ role, name }) => `${role} ${name}`);
  return [...byCheck.values()]
    .flatMap((tallies) =>
      tallies.slice(0, 1).map(({ name, role }) => ({
        name,
        role,
        passed: sum(tallies.map(({ passed }) => passed)),
        graded: sum(tallies.map(({ graded }) => graded)),
        cells: [...groupBy(tallies, ({ key }) => key)].flatMap(([key, tasks]) =>
          key ? { ...key, passHat: forEachK(ks, (k) => passHat(tasks, k)) } : [],
        ),
      })),
    )
    .sort((a, b) => b.graded - b.passed - (a.graded - a.passed) || byText(a.name, b.name));
}

/** One tally for each task and check. A check that broke is left out, as an errored trial is. */
function talliesIn(tasks: readonly { trials: Trial[] }[], key: CellKey | null): CheckTally[] {
  return tasks.flatMap(({ trials }) => {
    const tallies = new Map<string, CheckTally>();
    // Trials that were read from a record share equal lists of checks.
    for (const [checks, { length }] of groupBy(gradedIn(trials), (trial) => trial.checks)) {
      // Another tool may give two checks one name. The trial counts once, and passes if both did.
      for (const [name, alike] of groupBy(checks.filter(isGraded), (check) => check.name)) {
        const tally = tallies.get(name) ?? {
          name,
          role: alike[0]?.role ?? 'expect',
          key,
          passed: 0,
          graded: 0,
        };
        tally.graded += length;
        if (alike.every(({ outcome }) => outcome === 'passed')) tally.passed += length;
        tallies.set(name, tally);
      }
    }
    return [...tallies.values()];
  });
}

/** The pass rate of the graded trials that met a kind of fault. It pools cells, so it has no interval. */
export interface Recovery extends Tally {
  kind: string;
  value: number;
}

/** From the least survived kind up. A trial that met several kinds counts once under each. */
export function recovery(trials: readonly Trial[]): Recovery[] {
  const meetings = trials
    .filter((trial) => trial.faults.length > 0 && isGraded(trial))
    .flatMap(({ faults, outcome }) =>
      [...new Set(faults.map(({ kind }) => kind))].map((kind) => ({ kind, outcome })),
    );
  return [...groupBy(meetings, ({ kind }) => kind)]
    .map(([kind, met]) => {
      const { passed, graded } = tally(met);
      return { kind, value: passed / graded, passed, graded };
    })
    .sort((a, b) => a.value - b.value || byText(a.kind, b.kind));
}

export interface RelationDrop {
  relation: string;
  /** Graded trials that had the relation, in any cell. */
  applied: number;
  /** Those of them at λ = 0 whose task has a graded clean trial. The rates rest on these. */
  compared: number;
  passRate: number | null;
  /** The clean pass rate of the same tasks, in the same proportions. */
  cleanRate: number | null;
  drop: number | null;
}

/** The graded trials that had each relation, and those of them that `RelationDrop` compares. */
export function relationUses({
  cells,
  trials,
}: AgentCells): { relation: string; used: Trial[]; compared: Trial[] }[] {
  const clean = cleanRates(cells);
  const uses = new Map<string, Trial[]>();
  for (const trial of trials) {
    if (!isGraded(trial)) continue;
    for (const { relation } of trial.perturbations) {
      const used = uses.get(relation);
      if (!used) uses.set(relation, [trial]);
      else if (used.at(-1) !== trial) used.push(trial);
    }
  }
  return [...uses].map(([relation, used]) => ({
    relation,
    used,
    compared: used.filter((trial) => isAt(trial, trial.epsilon, 0) && clean.has(trial.task)),
  }));
}

function cleanRates(cells: readonly Cell[]): Map<string, number> {
  const tasks = (cellAt(cells, 0, 0)?.tasks ?? []).filter(({ graded }) => graded > 0);
  return new Map(tasks.map(({ id, passed, graded }) => [id, passed / graded]));
}

/** From the largest drop down. A trial that had several relations counts under each. */
export function relationDrops(agent: AgentCells): RelationDrop[] {
  const clean = cleanRates(agent.cells);
  return relationUses(agent)
    .map(({ relation, used, compared }) => {
      const passRate = mean(compared.map(({ outcome }) => Number(outcome === 'passed')));
      const cleanRate = mean(compared.map(({ task }) => clean.get(task) ?? 0));
      const drop = passRate === null || cleanRate === null ? null : cleanRate - passRate;
      return { relation, applied: used.length, compared: compared.length, passRate, cleanRate, drop };
    })
    .sort((a, b) => (b.drop ?? -2) - (a.drop ?? -2) || byText(a.relation, b.relation));
}

export interface FlawCount {
  flaw: Flaw;
  replies: number;
  /** How many trials had such a reply, and how many of those failed. */
  trials: number;
  failed: number;
}

/** The commonest first. */
export function flawCounts(trials: readonly Trial[]): FlawCount[] {
  const flaws = new Set(trials.flatMap((trial) => Object.keys(trial.flaws ?? {}) as Flaw[]));
  return [...flaws]
    .map((flaw) => {
      const met = trials.filter((trial) => trial.flaws?.[flaw]);
      return {
        flaw,
        replies: met.reduce((sum, trial) => sum + (trial.flaws?.[flaw] ?? 0), 0),
        trials: met.length,
        failed: met.filter(({ outcome }) => outcome === 'failed').length,
      };
    })
    .sort((a, b) => b.replies - a.replies || a.flaw.localeCompare(b.flaw));
}
