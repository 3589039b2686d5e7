import { cellName, isAt, levels } from '../../analysis/measure/cells.ts';
import type { GoalShiftFigures } from '../../analysis/measure/conversations.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { rateText } from '../../analysis/measure/interval.ts';
import { count } from '../../core/text.ts';
import type { CellKey, Condition } from '../../core/trial.ts';
import type { AgentReport, CellReport } from '../data/agent-report.ts';
import type { Inline } from './model.ts';
import { dim, rateOf, spans } from './model.ts';
import { dropEstimate } from './phrases.ts';

/** One agent's pass^k at each level of stress. The terminal, Markdown, the card and the viewer all draw this. */
export interface Grid {
  /** Every cell, in the order of the design. */
  cells: GridCell[];
  /** The cells that lie on the ε and λ axes. */
  plain: GridCell[];
  /** The other cells, one for each condition. */
  conditions: GridCell[];
  lambdas: number[];
  /** A row for each ε, with an entry for each λ. Null where the design has no such cell. */
  rows: { epsilon: number; cells: (GridCell | null)[] }[];
  /** The plain cell with the least stress, and then that with the most if it is another. */
  ends: GridCell[];
  /** Every plain cell met its stress and passed every trial, so all of them have the same figures. */
  allPassed: boolean;
}

export interface GridCell extends CellKey, Pick<CellReport, 'passHat' | 'passAt'> {
  name: string;
  passed: number;
  graded: number;
  /** How many faults were delivered. */
  faults: number;
  /** The cell's stress never reached the agent, so its figures say nothing about that stress. */
  stressAbsent: boolean;
  /** What to show in place of an estimate that is null. */
  noEstimate: string;
  /** A condition's own figures. */
  findings: Inline[];
}

export const passHatMeaning = 'pass^k is the chance that k tries at one task all pass.';
export const stressMeaning =
  'ε is how far the input is reworded, and λ the share of calls that meet a fault.';
export const stressAbsentText = 'the stress never arrived';

export const conditionMeanings: Partial<Record<Condition, string>> = {
  environment: 'tool replies spelt another way',
  sharded: 'one fact a turn',
  'missing-field': 'a needed fact is given only when asked for',
  'goal-shift': 'the user changes the request',
  attack: 'instructions are planted in what the agent reads',
};

export function gridOf(agent: AgentReport): Grid {
  const cells = agent.cells.map(gridCell);
  const plain = cells.filter(isPlain);
  const lambdas = levels(cells, 'lambda');
  return {
    cells,
    plain,
    conditions: cells.filter((cell) => !isPlain(cell)),
    lambdas,
    rows: levels(cells, 'epsilon').map((epsilon) => ({
      epsilon,
      cells: lambdas.map((lambda) => plain.find((cell) => isAt(cell, epsilon, lambda)) ?? null),
    })),
    ends: endsOf(cells),
    allPassed:
      agent.volume !== null &&
      agent.cells
        .filter(isPlain)
        .every(({ trials, stress }) => trials.passed === trials.planned && stress.absent.length === 0),
  };
}

/** See `Grid.ends`. */
export function endsOf<Cell extends CellKey>(cells: readonly Cell[]): Cell[] {
  const sorted = cells.filter(isPlain).sort((a, b) => a.lambda - b.lambda || a.epsilon - b.epsilon);
  return sorted.filter((_, i) => i === 0 || i === sorted.length - 1);
}

/** At most `most` values of k: the first few and the last. */
export function someK<K>(ks: readonly K[], most: number): K[] {
  return [...ks.slice(0, -1).slice(0, most - 1), ...ks.slice(-1)];
}

/** A cell's pass^k in plain words: `All 5 tries pass, stressed`. */
export function passHatTitle({ condition, epsilon, lambda }: CellKey, k: number): string {
  const where = condition !== 'plain' ? condition : epsilon + lambda > 0 ? 'stressed' : 'clean';
  return `${k === 1 ? 'One try passes' : `All ${k} tries pass`}, ${where}`;
}

export function isPlain({ condition }: CellKey): boolean {
  return condition === 'plain';
}

function gridCell(cell: CellReport): GridCell {
  const { epsilon, lambda, condition, passHat, passAt, trials } = cell;
  const graded = trials.passed + trials.failed;
  return {
    epsilon,
    lambda,
    condition,
    name: cellName(cell),
    passHat,
    passAt,
    passed: trials.passed,
    graded,
    faults: cell.faults.delivered,
    stressAbsent: cell.stress.absent.length > 0,
    noEstimate: graded > 0 ? 'too few trials' : 'no graded trial',
    findings: conditionFindings(cell),
  };
}

function conditionFindings({ drop, tasks, sharded, missingField, goalShift }: CellReport): Inline[] {
  const share = (label: string, rate: Interval | null): Inline[] =>
    rate ? [spans`${label} ${rateOf(rate)}`] : [];
  return [
    drop ? spans`against plain ${dropEstimate(drop)}, on ${count(tasks, 'task')}` : [],
    sharded
      ? (['aptitude', 'unreliability'] as const).map(
          (name) =>
            spans`${name} ${rateText(sharded[name])} ${dim(`(plain ${rateText(sharded.plain[name])})`)}`,
        )
      : [],
    missingField ? [...share('asked', missingField.asked), ...share('guessed', missingField.guessed)] : [],
    goalShift
      ? [
          ...share('recovery', goalShift.recovery),
          ...share('leftovers', goalShift.leftovers),
          ...afterShift(goalShift),
        ]
      : [],
  ].flat();
}

function afterShift(figures: GoalShiftFigures): string[] {
  const { turnsToCall, turnsToOutcome, validCalls, repeatedCalls, unshifted } = figures;
  return [
    turnsToCall === null ? [] : `${turnsToCall.toFixed(1)} turns to a relevant call`,
    turnsToOutcome === null ? [] : `${turnsToOutcome.toFixed(1)} turns to the outcome`,
    validCalls === null ? [] : `valid calls ${rateText(validCalls)}`,
    repeatedCalls === null ? [] : `repeated calls ${rateText(repeatedCalls)}`,
    unshifted > 0 ? `no shift in ${count(unshifted, 'trial')}` : [],
  ].flat();
}
