import { arrange, cellAt, tally } from '../../analysis/measure/cells.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { passHat } from '../../analysis/measure/pass-k.ts';
import type { RunRecord } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';

export interface SuiteRate {
  agent: string;
  /** The run's own pass^1, with no stress. */
  passRate: Interval;
  /** The same by only those checks that production has too. With none in common, it is `passRate`. */
  heldTo: Interval;
  sharedChecks: string[];
}

/** Null if the agent, which may go unnamed if it is the only one, has no graded trial in the clean cell. */
export function suiteRate(run: RunRecord, checked: ReadonlySet<string>, name?: string): SuiteRate | null {
  const agents = arrange(run);
  const agent = agents.find((each) => (name === undefined ? agents.length === 1 : each.name === name));
  const cell = agent && cellAt(agent.cells, 0, 0);
  const all = cell && passHat(cell.tasks, 1);
  if (!agent || !cell || !all) return null;
  const names = cell.trials.flatMap(({ checks }) => checks.map((check) => check.name));
  const sharedChecks = [...new Set(names)].filter((check) => checked.has(check));
  const regraded = cell.tasks.map(({ trials }) =>
    tally(trials.flatMap((trial) => outcomeBy(trial, checked))),
  );
  const same = (sharedChecks.length > 0 && passHat(regraded, 1)) || all;
  const interval = ({ value, low, high }: Interval): Interval => ({ value, low, high });
  return { agent: agent.name, passRate: interval(all), heldTo: interval(same), sharedChecks };
}

/** Fewer checks pass more often. Held to the full figure, production could fall a long way unnoticed. */
function outcomeBy(
  { outcome, checks, answer }: Trial,
  checked: ReadonlySet<string>,
): Pick<Trial, 'outcome'>[] {
  const shared = checks.filter(({ name }) => checked.has(name));
  if (outcome === 'errored' || shared.length === 0) return [];
  const crashed =
    outcome === 'failed' && (answer === null || checks.every((check) => check.outcome === 'passed'));
  return [{ outcome: crashed || shared.some((check) => check.outcome !== 'passed') ? 'failed' : 'passed' }];
}
