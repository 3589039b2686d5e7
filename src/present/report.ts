import { earlierRun } from '../analysis/gate/earlier-run.ts';
import { judge } from '../analysis/gate/judge.ts';
import type { Gate } from '../analysis/gate/verdict.ts';
import { ascending } from '../analysis/measure/arithmetic.ts';
import {
  arrange,
  countTrials,
  notRun,
  type TrialCounts,
  trialsOf,
  unevenAgents,
} from '../analysis/measure/cells.ts';
import { type ErrorGroup, errorGroups, worstFailure } from '../analysis/measure/failures.ts';
import type { ReportedDiagnostic } from '../core/diagnostic.ts';
import { FORMAT, type Run, type RunRecord, type Stop } from '../core/run.ts';
import type { CellKey, Trial } from '../core/trial.ts';
import { type AgentReport, agentReport } from './agent-report.ts';
import { type CauseReport, causeReports } from './causes.ts';
import { finishCommand, showCommand } from './commands.ts';
import { acceptedIn, allDiagnostics, warningsFrom } from './diagnostics.ts';
import { trialWarnings } from './trial-warnings.ts';
import { type Unscored, unscoredIn } from './unscored.ts';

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
  /** Over all agents, with regression tasks. */
  trials: TrialCounts;
  agents: AgentReport[];
  gate: Gate;
  worst: WorstFailure | null;
  /** Every failure, in one group. */
  causes: CauseReport[];
  errors: (ErrorGroup & { command: string })[];
  unscored: Unscored | null;
  /** An imported run has no command that would finish it. */
  unfinished: { remaining: number; command: string | null } | null;
  /** Why the run ended early. Known only to the process that ran it. */
  stop: Stop | null;
  diagnostics: ReportedDiagnostic[];
  notes: string[];
  /** The diagnostics that stand, and the trials' own warnings, as sentences. */
  warnings: string[];
}

export interface ReportOptions {
  /** How many tasks in a row the streak is for. Default: 10. */
  streak?: number;
  /** The success rate at which work could run unreviewed. Default: 0.95. */
  target?: number;
  /** An earlier run for the gate to hold this one to. */
  baseline?: RunRecord;
  /** A judgement from `gate()`, to show in place of the run's own. */
  gate?: Gate;
}

export function report(run: Run, options: ReportOptions = {}): Report {
  const { location } = run;
  const { id, name, design, notes } = run.header;
  const ks = ascending(design.k);
  const agents = arrange(run);
  const trials = trialsOf(agents.flatMap((agent) => [agent, ...(agent.pinned ?? [])]));
  const counts = countTrials(
    agents.flatMap(({ cells, pinned = [] }) => [
      ...cells,
      ...pinned.map((task) => ({ ...task, tasks: [task] })),
    ]),
  );
  const worst = worstFailure(trials, design.never);
  const gate =
    options.gate ??
    judge(design, agents, { baseline: options.baseline && earlierRun(run, options.baseline) });
  const remaining = gate.stoppedEarly ? 0 : notRun(counts);
  const reports = agents.map((agent) => agentReport(agent, design, ks, options));
  const diagnostics = allDiagnostics({ design, agents, trials, source: run.header.source }, gate.diagnostics);
  return {
    format: FORMAT,
    run: { id, name, location, tasks: design.tasks.length + (design.pinned?.length ?? 0), k: ks },
    trials: counts,
    agents: reports,
    gate,
    worst: worst && describeFailure(worst, run),
    causes: causeReports(trials, design.never, location, run.flags),
    errors: errorGroups(trials).map((group) => ({
      ...group,
      command: showCommand(location, group.trial, run.flags),
    })),
    unscored: unscoredIn(trials, run),
    unfinished: remaining > 0 ? { remaining, command: finishCommand(run) } : null,
    stop: run.stop ?? null,
    diagnostics,
    notes: [...gate.notes, ...acceptedIn(diagnostics), ...notes, ...unevenAgents(design)],
    warnings: [...warningsFrom(diagnostics), ...trialWarnings(trials)],
  };
}

function describeFailure(trial: Trial, { location, flags }: Run): WorstFailure {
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
    command: showCommand(location, id, flags),
  };
}
