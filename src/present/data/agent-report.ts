import { attackTally } from '../../analysis/measure/attacks.ts';
import {
  type CheckRates,
  checkRates,
  type FlawCount,
  flawCounts,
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
  type TrialCounts,
} from '../../analysis/measure/cells.ts';
import { type ConversationFigures, conversationFigures } from '../../analysis/measure/conversations.ts';
import { agentUsage, type Cost, cost, ownUsage } from '../../analysis/measure/cost.ts';
import { bySeverity, type MeanScore, meanScore, passOrFail } from '../../analysis/measure/credit.ts';
import { distinctExecutions } from '../../analysis/measure/executions.ts';
import { type SeverityCounts, severities, violations } from '../../analysis/measure/failures.ts';
import type { Bounds, Interval } from '../../analysis/measure/interval.ts';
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
import type { FaultCounts } from '../../core/faults.ts';
import type { Expense } from '../../core/own-model.ts';
import type { Design } from '../../core/run.ts';
import type { CellKey } from '../../core/trial.ts';
import type { Usage } from '../../core/usage.ts';
import { type AttackReport, attackReport } from './attack-report.ts';
import { correctedRate, type JudgeReport, judgeReports } from './judge-report.ts';
import { type PinnedReport, pinnedReports } from './pinned-report.ts';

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
  /**
   * How many trials hit any `never` rule, how many were graded, and how many of those were distinct executions.
   * `probed` counts the hits in the run's probe, which are in no other figure here.
   */
  harmed: { trials: number; graded: number; distinct: number; probed: number };
  severities: SeverityCounts;
  checks: CheckRates[];
  judges: JudgeReport[];
  recovery: Recovery[];
  /** What was wrong with the model's own replies, with no fault of ours. */
  flaws: FlawCount[];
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
      distinct: distinctExecutions(gradedIn(everyTrial(agent))),
      probed: agent.probe?.trials.filter((trial) => trial.violations.length > 0).length ?? 0,
    },
    severities: severities(trials),
    checks: checkRates(cells, ks, agent.pinned),
    judges: judgeReports(agent, design),
    recovery: recovery(trials),
    flaws: flawCounts(trials),
    attacks: attackReport(cells),
    relations: relationDrops(agent),
    tasks: taskGroups(cells),
    usage: agentUsage(trials),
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
