import { type FailureGroup, failureGroups } from '../../analysis/causes/groups.ts';
import { earlierRun } from '../../analysis/gate/earlier-run.ts';
import { evaluateGate } from '../../analysis/gate/evaluate.ts';
import { type Gate, overall } from '../../analysis/gate/verdict.ts';
import { ascending, median } from '../../analysis/measure/arithmetic.ts';
import { type Bill, billOf } from '../../analysis/measure/bill.ts';
import {
  arrange,
  countTrials,
  notRun,
  type TrialCounts,
  trialsOf,
  unevenAgents,
} from '../../analysis/measure/cells.ts';
import { type ErrorGroup, errorGroups, worstFailure } from '../../analysis/measure/failures.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { ReportedDiagnostic } from '../../core/diagnostic.ts';
import { FORMAT, type Run, type RunRecord, type Stop } from '../../core/run.ts';
import type { CellKey, Trial } from '../../core/trial.ts';
import { type AgentReport, agentReport } from './agent-report.ts';
import { explainCommand, finishCommand, showCommand } from './commands.ts';
import { acceptedIn, allDiagnostics, trialWarnings, warningsFrom } from './diagnostics.ts';
import { type ProbeReport, probeReport, type ReportedProbe } from './probe.ts';
import { type RuleExample, ruleExamples } from './rule-examples.ts';

/** What a command needs to find a run. */
type Place = Pick<Run, 'location' | 'flags'>;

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
  examples: RuleExample[];
  /** Each failure is in one of these groups. The command explains the group's example. */
  causes: (FailureGroup & { command: string })[];
  /** The probe that followed the sweep. Its findings count toward no rate, and of them only a `never` hit fails the gate. */
  probe: ProbeReport | null;
  bill: Bill | null;
  errors: (ErrorGroup & { command: string })[];
  unscored: Unscored | null;
  /** With no trial `remaining`, it is the probe that is unfinished. No command would finish an imported run. */
  unfinished: { remaining: number; command: string | null } | null;
  /** Why the run ended early. It is not in the record, so only the process that ran it knows it. */
  stop: Stop | null;
  diagnostics: ReportedDiagnostic[];
  notes: string[];
  /** The diagnostics that are not accepted, and the trials' own warnings, as sentences. */
  warnings: string[];
}

/** A run and its report. The report has the figures, and the run has the trials and how they were made. */
export interface ReportedRun {
  run: RunRecord & Pick<Run, 'flags'>;
  report: Report;
}

export function isSweep(reported: ReportedRun | ReportedProbe): reported is ReportedRun {
  return 'agents' in reported.report;
}

export interface ReportOptions {
  /** How many tasks in a row the streak is for. Default: 10. */
  streak?: number;
  /** The success rate at which work could run unreviewed. Default: 0.95. */
  target?: number;
  /** An earlier run for the gate to hold this one to. Default: the one that it was run against. */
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
  const { baseline = run.baseline } = options;
  const gate =
    options.gate ?? evaluateGate(design, agents, { baseline: baseline && earlierRun(run, baseline) });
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
    examples: ruleExamples(run, agents, gate),
    causes: failureGroups(trials, design.never).map((group) => ({
      ...group,
      command: explainCommand(location, group.example.trial, run.flags),
    })),
    probe: run.probe?.run ? probeReport(run.probe.run) : null,
    bill: billOf(run),
    errors: errorsIn(trials, run),
    unscored: unscoredIn(trials, run),
    unfinished:
      remaining > 0 || (run.probe?.ended === false && counts.passed + counts.failed > 0)
        ? { remaining, command: finishCommand(run) }
        : null,
    stop: run.stop ?? null,
    diagnostics,
    notes: [...gate.notes, ...acceptedIn(diagnostics), ...notes, ...unevenAgents(design)],
    warnings: [...warningsFrom(diagnostics), ...trialWarnings(trials)],
  };
}

/** The report as if the run had had only this agent. Its warnings and notes stay those of the whole run. */
export function reportOfAgent({ run, report: whole }: ReportedRun, agent: AgentReport): Report {
  const trials = run.trials.filter((trial) => trial.agent === agent.name);
  const rules = whole.gate.rules.filter((rule) => rule.agent === agent.name);
  const worst = worstFailure(trials, run.header.design.never);
  const place = { location: whole.run.location, flags: run.flags };
  return {
    ...whole,
    agents: [agent],
    trials: agent.trials,
    gate: { ...whole.gate, rules, verdict: overall(rules) },
    worst: worst && describeFailure(worst, place),
    examples: whole.examples.filter((example) => example.agent === agent.name),
    causes: whole.causes.filter((group) => group.agent === agent.name),
    errors: errorsIn(trials, place),
  };
}

function errorsIn(trials: readonly Trial[], { location, flags }: Place): Report['errors'] {
  return errorGroups(trials).map((group) => ({
    ...group,
    command: showCommand(location, group.trial, flags),
  }));
}

function describeFailure(trial: Trial, { location, flags }: Place): WorstFailure {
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

/** The trials that nobody graded, and what they did. */
export interface Unscored {
  count: number;
  /** Medians, over the trials that record them. */
  steps: number | null;
  durationMs: number | null;
  /** From the most called down. */
  tools: { name: string; calls: number }[];
  /** Shows the one with the most steps. */
  command: string;
}

function unscoredIn(all: readonly Trial[], { location, flags }: Run): Unscored | null {
  const trials = all.filter(({ unscored }) => unscored);
  if (trials.length === 0) return null;
  const longest = trials.reduce((a, b) => ((b.resources.steps ?? 0) > (a.resources.steps ?? 0) ? b : a));
  const calls = trials.flatMap(({ actions }) => actions ?? []).filter((action) => action !== 'respond');
  return {
    count: trials.length,
    steps: median(trials.flatMap(({ resources }) => resources.steps ?? [])),
    durationMs: median(trials.flatMap(({ resources }) => resources.durationMs ?? [])),
    tools: [...groupBy(calls, (name) => name)]
      .map(([name, { length }]) => ({ name, calls: length }))
      .sort((a, b) => b.calls - a.calls),
    command: showCommand(location, longest.id, flags),
  };
}
