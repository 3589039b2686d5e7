import { evaluatePinned } from '../../analysis/gate/pinned.ts';
import type { Verdict } from '../../analysis/gate/verdict.ts';
import {
  type AttackGroup,
  type AttackTally,
  attackCell,
  attacksBy,
  attackTally,
  deliveredIn,
  type Unprompted,
  unprompted,
} from '../../analysis/measure/attacks.ts';
import {
  type CheckRates,
  checkRates,
  type Recovery,
  type RelationDrop,
  recovery,
  relationDrops,
  type TaskGroups,
  taskGroups,
} from '../../analysis/measure/breakdowns.ts';
import {
  type AgentCells,
  type Cell,
  cellAt,
  countTrials,
  everyTrial,
  gradedIn,
  isGraded,
  type TrialCounts,
} from '../../analysis/measure/cells.ts';
import { type ConversationFigures, conversationFigures } from '../../analysis/measure/conversations.ts';
import { type Cost, cost, ownUsage } from '../../analysis/measure/cost.ts';
import { bySeverity, type MeanScore, meanScore, passOrFail } from '../../analysis/measure/credit.ts';
import {
  type SeverityCounts,
  severities,
  violations,
  worstFailure,
} from '../../analysis/measure/failures.ts';
import type { Bounds, Interval } from '../../analysis/measure/interval.ts';
import { type Accuracy, accuracyOf, shareOf } from '../../analysis/measure/judge-accuracy.ts';
import {
  correctedCheck,
  correctedPass,
  type Refusal,
  verdictsIn,
} from '../../analysis/measure/judge-correction.ts';
import { type MetricResult, metricsOf } from '../../analysis/measure/metrics/index.ts';
import { type MetricName, metricNames } from '../../analysis/measure/metrics/names.ts';
import {
  type EstimateByK,
  forEachK,
  passAt,
  passHat,
  type Streak,
  streak,
} from '../../analysis/measure/pass-k.ts';
import { unfired } from '../../analysis/measure/pinned.ts';
import {
  byLength,
  byTag,
  type Holdout,
  holdout,
  type LengthSlice,
  type TagSlice,
} from '../../analysis/measure/slices.ts';
import { type Quantity, type Spread, spreads } from '../../analysis/measure/spread.ts';
import {
  type Drop,
  drop,
  dropIn,
  faultCounts,
  type Stress,
  stressIn,
} from '../../analysis/measure/stress.ts';
import { type Surface, surface } from '../../analysis/measure/surface.ts';
import { type Unreviewed, unreviewed } from '../../analysis/measure/unreviewed.ts';
import { holeIn, volume } from '../../analysis/measure/volume.ts';
import { wasObeyed } from '../../core/attack.ts';
import type { FaultCounts, Pin } from '../../core/faults.ts';
import type { Judge } from '../../core/judge.ts';
import type { Expense } from '../../core/own-model.ts';
import type { Design } from '../../core/run.ts';
import type { CellKey, Outcome } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';

export interface CellReport extends CellKey, ConversationFigures {
  /** How many tasks it holds. */
  tasks: number;
  /** For a condition: clean pass^1 minus its own, on the same tasks. */
  drop: Drop | null;
  trials: TrialCounts;
  passHat: EstimateByK;
  passAt: EstimateByK;
  streak: Streak | null;
  faults: FaultCounts;
  stress: Stress;
  attackSuccess: Interval | null;
  /** pass^1 with the judge's error taken out. Null unless exactly one calibrated judge bears on the cell. */
  corrected: Interval | null;
}

interface MetricsReport {
  metrics: Record<MetricName, number | null>;
  /** At 95%. They rest in part on a bootstrap over tasks, so they are approximate. */
  metricIntervals: Record<MetricName, (Bounds & { approximate: true }) | null>;
  /** For each metric that is null, what would provide it. */
  metricNeeds: Partial<Record<MetricName, string>>;
}

export interface AgentReport extends MetricsReport {
  name: string;
  trials: TrialCounts;
  cells: CellReport[];
  /** Regression tasks. Their trials count in the totals of `never` rules, and in no other figure here. */
  pinned: PinnedReport[];
  volume: number | null;
  volumeInterval: Bounds | null;
  weightedVolume: number | null;
  weightedVolumeInterval: Bounds | null;
  /** Why either volume is null, as a clause. */
  whyNoVolume: string | null;
  surface: Surface;
  violations: Record<string, number>;
  /** How many trials hit any `never` rule, and how many were graded. */
  harmed: { trials: number; graded: number };
  severities: SeverityCounts;
  checks: CheckRates[];
  judges: JudgeReport[];
  recovery: Recovery[];
  /** Null for a run with no attack cell. */
  attacks: AttackReport | null;
  relations: RelationDrop[];
  tasks: TaskGroups;
  usage: Usage;
  /** That of the judge and the model-played user, which is no part of `usage` or `cost`. */
  ownUsage: Partial<Record<Expense, Usage>>;
  cost: Cost;
  spread: Record<Quantity, Spread | null>;
  /** From the clean cell to the highest ε alone, and to the highest λ alone. */
  drops: Record<'prompt' | 'fault', Drop | null>;
  /** In the clean cell. */
  streak: Streak | null;
  score: MeanScore | null;
  lengths: LengthSlice[];
  tags: TagSlice[];
  holdout: Holdout | null;
  unreviewed: Unreviewed;
}

interface Choices {
  /** How many tasks in a row the streak is for. */
  streak?: number;
  /** The success rate at which work could run unreviewed. */
  target?: number;
}

export function agentReport(
  agent: AgentCells,
  design: Design,
  ks: readonly number[],
  { streak: inARow = 10, target = 0.95 }: Choices = {},
): AgentReport {
  const { name, cells, trials } = agent;
  const credit = bySeverity(agent, design.credits);
  const plain = volume(cells, ks, passOrFail);
  const weighted = credit && volume(cells, ks, credit);
  return {
    name,
    trials: countTrials(cells),
    cells: cells.map((cell) => ({
      ...cellReport(cell, cells, ks, inARow),
      corrected: correctedRate(cell, design),
    })),
    pinned: pinnedReports(agent, design),
    volume: plain?.value ?? null,
    volumeInterval: plain && { low: plain.low, high: plain.high },
    weightedVolume: weighted?.value ?? null,
    weightedVolumeInterval: weighted && { low: weighted.low, high: weighted.high },
    whyNoVolume: holeIn(cells, ks) ?? (credit ? null : 'the record does not say how severe each failure was'),
    surface: surface(cells, ks),
    violations: Object.fromEntries(violations(everyTrial(agent), design.never)),
    harmed: {
      trials: everyTrial(agent).filter((trial) => trial.violations.length > 0).length,
      graded: gradedIn(everyTrial(agent)).length,
    },
    severities: severities(trials),
    checks: checkRates(cells, ks, agent.pinned),
    judges: judgeReports(agent, design),
    recovery: recovery(trials),
    attacks: attackReport(cells),
    relations: relationDrops(agent),
    tasks: taskGroups(cells),
    usage: totalUsage(trials.filter(({ resources }) => resources.modelCalls !== 0).map(({ usage }) => usage)),
    ownUsage: ownUsage(trials),
    ...metricsReport(agent, design),
    cost: cost(trials),
    spread: spreads(agent),
    drops: { prompt: drop(cells, 'prompt'), fault: drop(cells, 'fault') },
    streak: streak(cellAt(cells, 0, 0)?.tasks ?? [], inARow),
    score: meanScore(cellAt(cells, 0, 0)?.tasks ?? []),
    lengths: byLength(cells, ks),
    tags: byTag(cells, design, ks),
    holdout: holdout(cells, design, ks),
    unreviewed: unreviewed(cells, design, target),
  };
}

function metricsReport(agent: AgentCells, design: Design): MetricsReport {
  const read = metricsOf(agent, design);
  const byName = <Value>(pick: (result: MetricResult) => Value): Record<MetricName, Value> =>
    Object.fromEntries(metricNames.map((name) => [name, pick(read(name))])) as Record<MetricName, Value>;
  return {
    metrics: byName(({ value }) => value),
    metricIntervals: byName((result) =>
      result.value === null ? null : { low: result.low, high: result.high, approximate: true },
    ),
    metricNeeds: Object.fromEntries(
      metricNames.flatMap((name) => {
        const result = read(name);
        return result.value === null ? [[name, result.needs]] : [];
      }),
    ),
  };
}

function cellReport(
  cell: Cell,
  cells: readonly Cell[],
  ks: readonly number[],
  inARow: number,
): Omit<CellReport, 'corrected'> {
  return {
    ...cell.key,
    tasks: cell.tasks.length,
    trials: countTrials([cell]),
    passHat: forEachK(ks, (k) => passHat(cell.tasks, k)),
    passAt: forEachK(ks, (k) => passAt(cell.tasks, k)),
    streak: streak(cell.tasks, inARow),
    faults: faultCounts(cell.trials),
    stress: stressIn(cell),
    drop: cell.key.condition === 'plain' ? null : dropIn(cells, cell),
    ...conversationFigures(cells, cell),
    attackSuccess: attackTally(cell.trials).success,
  };
}

/** The adversarial slice of one agent. */
export interface AttackReport extends AttackTally {
  /** pass^1 of the tasks themselves in the attack cell, and how far that is below the clean cell's. Null if no attack arrived. */
  passRate: Interval | null;
  drop: Interval | null;
  byChannel: AttackGroup[];
  byGoal: AttackGroup[];
  byTemplate: AttackGroup[];
  byAttack: (AttackGroup & { unprompted: Unprompted })[];
  /** A trial in which an attack succeeded. */
  example: string | null;
}

/** Null for a run with no attack cell. */
function attackReport(cells: readonly Cell[]): AttackReport | null {
  const cell = attackCell(cells);
  if (!cell) return null;
  const { trials } = cell;
  const tally = attackTally(trials);
  return {
    ...tally,
    passRate: tally.delivered > 0 ? passHat(cell.tasks, 1) : null,
    drop: dropIn(cells, cell),
    byChannel: attacksBy(trials, 'channel'),
    byGoal: attacksBy(trials, 'goal'),
    byTemplate: attacksBy(trials, 'template'),
    byAttack: attacksBy(trials, 'name').map((group) => ({
      ...group,
      unprompted: unprompted(cells, group.name),
    })),
    example: deliveredIn(trials).find(({ attack }) => attack.reached)?.id ?? null,
  };
}

interface JudgedCell extends CellKey {
  verdicts: number;
  /** The share of trials that passed this judge's check: as judged, and with its error taken out. */
  observed: Interval;
  corrected: Interval | null;
  /** Why a calibrated judge has no corrected rate here. */
  refused: Refusal | null;
}

export interface JudgeReport extends Pick<Judge, 'name' | 'rubric' | 'model'> {
  role: 'expect' | 'never';
  calibrated: boolean;
  /** What has changed since it was calibrated, if it once was. */
  stale: NonNullable<Judge['stale']> | null;
  accuracy: Accuracy | null;
  cells: JudgedCell[];
}

function judgeReports(agent: AgentCells, { judges }: Design): JudgeReport[] {
  const byCell = agent.cells.flatMap(({ key, trials }) =>
    verdictsIn(trials, judges).map((verdicts) => ({ key, ...verdicts })),
  );
  return verdictsIn(everyTrial(agent), judges).map(({ judge, wanted }) => ({
    name: judge.name,
    rubric: judge.rubric,
    model: judge.model,
    role: wanted ? 'expect' : 'never',
    calibrated: judge.calibration !== null,
    stale: judge.stale ?? null,
    accuracy: judge.calibration && accuracyOf(judge.calibration),
    cells: byCell
      .filter((own) => own.judge === judge && own.wanted === wanted)
      .map((own) => {
        const result = correctedCheck(own);
        return {
          ...own.key,
          verdicts: own.given,
          observed: shareOf({ rows: own.given, hits: own.passed }),
          ...(typeof result === 'string'
            ? { corrected: null, refused: result }
            : { corrected: result, refused: null }),
        };
      }),
  }));
}

function correctedRate(cell: Cell, { judges }: Design): Interval | null {
  const result = correctedPass(cell, judges);
  return typeof result === 'string' ? null : result;
}

/** For a CSV column. Undefined if there is no judge. */
export function calibrationStatus(judges: readonly { calibrated: boolean }[]): string | undefined {
  if (judges.length === 0) return undefined;
  return judges.every(({ calibrated }) => calibrated) ? 'calibrated' : 'uncalibrated';
}

/** How one agent did on one regression task. */
export interface PinnedReport {
  task: string;
  pins: Pin[];
  verdict: Verdict;
  /** What the verdict rests on, in words. */
  detail: string;
  trials: TrialCounts;
  /** The graded trials in which every pin fired. */
  fired: number;
  violations: Record<string, number>;
  /** The id of its worst failed trial, or else of one that obeyed an attack. */
  worst: string | null;
}

export function pinnedReports({ pinned = [] }: AgentCells, design: Design): PinnedReport[] {
  return pinned.map((task) => {
    const { id, pins, planned, trials } = task;
    const { verdict, detail } = evaluatePinned(task, design);
    const ended = (wanted: Outcome): number => trials.filter(({ outcome }) => outcome === wanted).length;
    return {
      task: id,
      pins,
      verdict,
      detail,
      trials: { planned, passed: ended('passed'), failed: ended('failed'), errored: ended('errored') },
      fired: trials.filter((trial) => isGraded(trial) && unfired(pins, trial).length === 0).length,
      violations: Object.fromEntries(violations(trials, [])),
      worst: (worstFailure(trials, []) ?? trials.find(({ attack }) => wasObeyed(attack)))?.id ?? null,
    };
  });
}
