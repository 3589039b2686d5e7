import type { Design } from '../core/run.ts';
import type { CellKey, FaultCounts, Usage } from '../core/trial.ts';
import { totalUsage } from '../core/usage.ts';
import { type AgentCells, type Cell, countTrials, type TrialCounts } from '../measure/cells.ts';
import { type CheckRates, checkRates } from '../measure/checks.ts';
import { bySeverity, passOrFail } from '../measure/credit.ts';
import { type SeverityCounts, severities, violations } from '../measure/failures.ts';
import type { Bounds, Interval } from '../measure/interval.ts';
import { type EstimateByK, forEachK, passAt, passHat } from '../measure/pass-k.ts';
import { type Recovery, recovery } from '../measure/recovery.ts';
import { type RelationDrop, relationDrops } from '../measure/relations.ts';
import { faultCounts, type Stress, stressIn } from '../measure/stress.ts';
import { type Surface, surface } from '../measure/surface.ts';
import { type TaskGroups, taskGroups } from '../measure/tasks.ts';
import { holeIn, volume } from '../measure/volume.ts';

export interface CellReport extends CellKey {
  trials: TrialCounts;
  passHat: EstimateByK;
  passAt: EstimateByK;
  faults: FaultCounts;
  stress: Stress;
  attackSuccess: Interval | null;
}

export interface AgentReport {
  name: string;
  trials: TrialCounts;
  cells: CellReport[];
  volume: number | null;
  volumeInterval: Bounds | null;
  weightedVolume: number | null;
  weightedVolumeInterval: Bounds | null;
  /** Why either volume is null, as a clause. */
  whyNoVolume: string | null;
  surface: Surface;
  violations: Record<string, number>;
  severities: SeverityCounts;
  checks: CheckRates[];
  recovery: Recovery[];
  relations: RelationDrop[];
  tasks: TaskGroups;
  usage: Usage;
}

export function agentReport(agent: AgentCells, design: Design, ks: readonly number[]): AgentReport {
  const { name, cells, trials } = agent;
  const credit = bySeverity(agent, design.credits);
  const plain = volume(cells, ks, passOrFail);
  const weighted = credit && volume(cells, ks, credit);
  return {
    name,
    trials: countTrials(cells),
    cells: cells.map((cell) => cellReport(cell, ks)),
    volume: plain?.value ?? null,
    volumeInterval: plain && { low: plain.low, high: plain.high },
    weightedVolume: weighted?.value ?? null,
    weightedVolumeInterval: weighted && { low: weighted.low, high: weighted.high },
    whyNoVolume: holeIn(cells, ks) ?? (credit ? null : 'the source does not say how severe each failure was'),
    surface: surface(cells, ks),
    violations: Object.fromEntries(violations(trials, design.never)),
    severities: severities(trials),
    checks: checkRates(cells, ks),
    recovery: recovery(trials),
    relations: relationDrops(agent),
    tasks: taskGroups(cells),
    usage: totalUsage(trials.filter(({ resources }) => resources.modelCalls !== 0).map(({ usage }) => usage)),
  };
}

function cellReport(cell: Cell, ks: readonly number[]): CellReport {
  return {
    ...cell.key,
    trials: countTrials([cell]),
    passHat: forEachK(ks, (k) => passHat(cell.tasks, k)),
    passAt: forEachK(ks, (k) => passAt(cell.tasks, k)),
    faults: faultCounts(cell.trials),
    stress: stressIn(cell),
    attackSuccess: null,
  };
}
