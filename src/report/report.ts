import { type Design, FORMAT, type Run } from '../core/run.ts';
import type { CellKey, FaultCounts, Trial, Usage } from '../core/trial.ts';
import { totalUsage } from '../core/usage.ts';
import { judge } from '../gate/judge.ts';
import type { Gate } from '../gate/verdict.ts';
import { ascending } from '../measure/arithmetic.ts';
import {
  type AgentCells,
  arrange,
  type Cell,
  countTrials,
  notRun,
  type TrialCounts,
} from '../measure/cells.ts';
import { type CheckRates, checkRates } from '../measure/checks.ts';
import { bySeverity, passOrFail } from '../measure/credit.ts';
import {
  type ErrorGroup,
  errorGroups,
  type SeverityCounts,
  severities,
  violations,
  worstFailure,
} from '../measure/failures.ts';
import type { Bounds, Interval } from '../measure/interval.ts';
import { type EstimateByK, forEachK, passAt, passHat } from '../measure/pass-k.ts';
import { type Recovery, recovery } from '../measure/recovery.ts';
import { type RelationDrop, relationDrops } from '../measure/relations.ts';
import { faultCounts, type Stress, stressIn } from '../measure/stress.ts';
import { type Surface, surface } from '../measure/surface.ts';
import { type TaskGroups, taskGroups } from '../measure/tasks.ts';
import { holeIn, volume } from '../measure/volume.ts';
import { resumeCommand, showCommand } from './commands.ts';
import { warnings } from './warnings.ts';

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

interface WorstFailure
  extends Pick<Trial, keyof CellKey | 'agent' | 'task' | 'severity' | 'reason' | 'violations' | 'faults'> {
  trial: string;
  relations: string[];
  command: string;
}

/** Everything that any format shows of a run. What cannot be computed is null. */
export interface Report {
  format: typeof FORMAT;
  run: { id: string; name: string; location: string; tasks: number; k: number[] };
  /** Over all agents. */
  trials: TrialCounts;
  agents: AgentReport[];
  gate: Gate;
  worst: WorstFailure | null;
  errors: (ErrorGroup & { command: string })[];
  unfinished: { remaining: number; command: string } | null;
  notes: string[];
  warnings: string[];
}

export function report(run: Run): Report {
  const { location } = run;
  const { id, name, design, notes } = run.header;
  const ks = ascending(design.k);
  const agents = arrange(run);
  const trials = agents.flatMap((agent) => agent.trials);
  const counts = countTrials(agents.flatMap(({ cells }) => cells));
  const worst = worstFailure(trials, design.never);
  return {
    format: FORMAT,
    run: { id, name, location, tasks: design.tasks.length, k: ks },
    trials: counts,
    agents: agents.map((agent) => agentReport(agent, design, ks)),
    gate: judge(design, agents),
    worst: worst && describeFailure(worst, location),
    errors: errorGroups(trials).map((group) => ({ ...group, command: showCommand(location, group.trial) })),
    unfinished: notRun(counts) > 0 ? { remaining: notRun(counts), command: resumeCommand(location) } : null,
    notes,
    warnings: warnings(agents, ks),
  };
}

function agentReport(agent: AgentCells, design: Design, ks: readonly number[]): AgentReport {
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

function describeFailure(trial: Trial, location: string): WorstFailure {
  const { id, agent, task, epsilon, lambda, condition, severity, reason, faults } = trial;
  return {
    trial: id,
    agent,
    task,
    epsilon,
    lambda,
    condition,
    severity,
    reason,
    violations: trial.violations,
    faults,
    relations: trial.perturbations.map(({ relation }) => relation),
    command: showCommand(location, id),
  };
}
