import type { CellKey, CheckResult, Trial } from '../../core/trial.ts';
import { sum } from './arithmetic.ts';
import { type Cell, gradedIn, isGraded } from './cells.ts';
import { byText, groupBy } from './grouping.ts';
import { type EstimateByK, forEachK, passHat, type Tally } from './pass-k.ts';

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
      for (const { name, role, outcome } of checks.filter(isGraded)) {
        const tally = tallies.get(name) ?? { name, role, key, passed: 0, graded: 0 };
        tally.graded += length;
        if (outcome === 'passed') tally.passed += length;
        tallies.set(name, tally);
      }
    }
    return [...tallies.values()];
  });
}
