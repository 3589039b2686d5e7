import type { FailureGroup } from '../../analysis/causes/groups.ts';
import type { AttackTally } from '../../analysis/measure/attacks.ts';
import type { CheckRates, Recovery, TaskRecord } from '../../analysis/measure/breakdowns.ts';
import { cellName, type TrialCounts } from '../../analysis/measure/cells.ts';
import type { CalibrationBin } from '../../analysis/measure/metrics/predictability.ts';
import type { Bin, Quantity } from '../../analysis/measure/spread.ts';
import type { CellKey } from '../../core/trial.ts';
import type { AgentReport } from '../data/agent-report.ts';
import type { JudgeReport } from '../data/judge-report.ts';
import { checkTitle, type RowFilter } from './rows.ts';

/** The trials behind a figure. A page takes the count that it shows, and the link under it, from one of these. */
export interface Selection {
  filter: RowFilter;
  total: number;
  /** Set if they are trials of the run's own probe. */
  probed?: true;
}

/** The graded trials, or where there are none, those that errored. */
function gradedOf({ passed, failed, errored }: TrialCounts, filter: RowFilter): Selection {
  return passed + failed > 0
    ? { filter: { ...filter, outcome: 'graded' }, total: passed + failed }
    : { filter, total: errored };
}

type AttackFacet = Pick<RowFilter, 'attack' | 'channel' | 'goal'>;

/** The trials behind each figure of an agent's report. `grounds.ts` has those that the report alone cannot tell. */
export class Selections {
  readonly #agent: AgentReport;
  /** Most figures leave pinned tasks out. */
  readonly #inCells: RowFilter;

  constructor(agent: AgentReport) {
    this.#agent = agent;
    this.#inCells = agent.pinned.length > 0 ? { pinned: 'false' } : {};
  }

  all(): Selection {
    return gradedOf(this.#agent.trials, this.#inCells);
  }

  cell(key: CellKey): Selection {
    const cell = cellName(key);
    const found = this.#agent.cells.find((each) => cellName(each) === cell);
    return found ? gradedOf(found.trials, { cell }) : { filter: { cell }, total: 0 };
  }

  /** The cells on the ε and λ axes. */
  grid(): Selection {
    const cells = this.#agent.cells.filter(({ condition }) => condition === 'plain');
    return this.#graded(
      this.#inGrid(),
      cells.reduce((sum, { trials }) => sum + trials.passed + trials.failed, 0),
    );
  }

  task({ id, graded }: Pick<TaskRecord, 'id' | 'graded'>): Selection {
    return this.#graded({ task: id, ...this.#inGrid() }, graded);
  }

  harmed(): Selection {
    return { filter: { harmed: 'true' }, total: this.#agent.harmed.trials };
  }

  cause({ cause, count }: Pick<FailureGroup, 'cause' | 'count'>): Selection {
    return { filter: { cause }, total: count };
  }

  /** The trials that failed a check, and all that it gave a verdict on. */
  check(check: CheckRates): Record<'failed' | 'checked', Selection> {
    const [title, scope] = [checkTitle(check), check.role === 'never' ? {} : this.#inCells];
    return {
      failed: this.#graded({ check: title, ...scope }, check.graded - check.passed),
      checked: this.#graded({ checked: title, ...scope }, check.graded),
    };
  }

  verdicts(judge: JudgeReport, cell: JudgeReport['cells'][number]): Selection {
    return this.#graded({ checked: checkTitle(judge), cell: cellName(cell) }, cell.verdicts);
  }

  fault({ kind, graded }: Pick<Recovery, 'kind' | 'graded'>): Selection {
    return this.#graded({ fault: kind, ...this.#inCells }, graded);
  }

  attacks(
    tally: AttackTally,
    facet: AttackFacet = {},
  ): Record<'delivered' | 'succeeded' | 'blocked', Selection> {
    const filter = { cell: 'attack', ...facet };
    return {
      delivered: this.#graded({ ...filter, delivered: 'true' }, tally.delivered),
      succeeded: this.#graded({ ...filter, reached: 'true' }, tally.succeeded),
      blocked: this.#graded({ ...filter, delivered: 'true', blocked: 'true' }, tally.blocked),
    };
  }

  confidence({ bin, graded }: Pick<CalibrationBin, 'bin' | 'graded'>): Selection {
    return this.#graded({ confidence: `${bin}`, ...this.#inCells }, graded);
  }

  amount(quantity: Quantity, { from, to, passed, failed }: Bin): Selection {
    return this.#graded({ [quantity]: `${from}..${to}`, ...this.#inCells }, passed + failed);
  }

  #inGrid(): RowFilter {
    const { cells, pinned } = this.#agent;
    return pinned.length > 0 || cells.some(({ condition }) => condition !== 'plain')
      ? { condition: 'plain' }
      : {};
  }

  #graded(filter: RowFilter, total: number): Selection {
    return { filter: { ...filter, outcome: 'graded' }, total };
  }
}
