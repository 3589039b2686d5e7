import { causesOf } from '../../analysis/causes/groups.ts';
import { wasObeyed } from '../../core/attack.ts';
import { InputError } from '../../core/errors.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { parseOverrides } from '../plan/overrides.ts';
import { withDiagnosticRun } from '../replay/diagnostic-run.ts';
import { plannedOf, type SpecOptions, specOf } from '../replay/subject.ts';
import { show } from '../run/browse.ts';
import type { ExecutorOptions, Progress } from '../scheduler/scheduler.ts';
import { type Budget, type BudgetOptions, budgetFor, checkBudget, noBudget } from './budget.ts';
import { unknownCause } from './cause.ts';
import { findPassing } from './comparison.ts';
import { endingsOf, hasSteps } from './endings.ts';
import type { Explanation } from './explanation.ts';
import { type Findings, findingsOf } from './findings.ts';
import { keep } from './kept.ts';
import { untried } from './search/search.ts';
import type { Subject } from './stresses.ts';
import { summaryOf } from './summary.ts';

export interface ExplainOptions extends BudgetOptions, SpecOptions, ExecutorOptions {
  /** A run to take the passing trial from. */
  baseline?: Run;
  signal?: AbortSignal;
  /** Called before anything runs. */
  onBudget?(budget: Budget): void;
  /** `planned` is the budget, which is seldom used up. */
  onProgress?(progress: Progress): void;
}

/**
 * Finds why a trial failed, or obeyed an attack: compares it with a passing one, shrinks its stresses, and if those are
 * not to blame, bisects its steps. The result is kept in the run's folder. Rejects if `signal` aborts.
 *
 * @example
 * const { cause, summary } = await explain(await openRun(), '3fa2');
 */
export async function explain(run: Run, id: string, options: ExplainOptions = {}): Promise<Explanation> {
  const { trial, steps, subject, budget, notes } = await prepare(run, id, options);
  options.onBudget?.(budget);
  const nearest = await findPassing(run, trial, steps, options.baseline);
  const { faults, perturbations } = trial;
  const { concurrency, signal, onProgress, onWarning } = options;
  const findings: Findings = subject
    ? await withDiagnosticRun(
        subject.loaded,
        { purpose: 'explain', parent: run, limits: budget, concurrency, signal, onProgress, onWarning },
        (reruns) => findingsOf(subject, reruns, { run, budget, nearest, signal }),
      )
    : {
        cause: unknownCause,
        nearest,
        minimal: { faults, perturbations, condition: null, smallest: false, pins: null, input: null },
        ...{ stressed: untried, control: untried, forks: [], reruns: 0, usd: null, record: null, notes },
      };

  const reading = causesOf(run.trials).get(trial.id) ?? {
    cause: wasObeyed(trial.attack) ? 'obeyed' : 'other',
  };
  const found = findings.nearest;
  const facts: Omit<Explanation, 'summary'> = {
    format: FORMAT,
    trial: {
      id: trial.id,
      agent: trial.agent,
      task: trial.task,
      severity: trial.severity,
      reason:
        trial.outcome === 'passed'
          ? `passed its checks, and obeyed the attack "${trial.attack?.name}"`
          : trial.reason,
    },
    pattern: reading.cause,
    ...findings,
    nearest: found && {
      trial: found.trial.id,
      run: found.run.location,
      source: found.source,
      differences: found.differences,
      pairs: found.pairs,
      ...(!(hasSteps(trial, steps) && hasSteps(found.trial, found.steps)) && {
        endings: endingsOf(trial, found.trial),
      }),
    },
    budget,
  };
  const explanation = { ...facts, summary: summaryOf(facts, reading) };
  if (subject) keep(run, trial, explanation);
  return explanation;
}

/** The most that `explain` would spend with these options. It runs nothing. */
export async function explainBudget(run: Run, id: string, options: ExplainOptions = {}): Promise<Budget> {
  return (await prepare(run, id, options)).budget;
}

/** A trial that failed, by its id or the start of it. An obeyed attack does not fail its task, and counts all the same. */
export async function faultyTrial(run: Run, id: string): Promise<{ trial: Trial; steps: Step[] }> {
  const { steps, ...trial } = await show(run, id);
  if (trial.outcome === 'failed' || (trial.outcome === 'passed' && wasObeyed(trial.attack)))
    return { trial, steps };
  const why =
    trial.outcome === 'passed'
      ? 'passed'
      : trial.unscored
        ? 'is unscored, so it neither passed nor failed'
        : `errored, which is not the agent's doing (${trial.reason?.split('\n', 1)[0]})`;
  throw new InputError(`trial ${trial.id} ${why}. "seatrial trials --failed" lists those that failed.`);
}

async function prepare(
  run: Run,
  id: string,
  options: ExplainOptions,
): Promise<{ trial: Trial; steps: Step[]; subject?: Subject; budget: Budget; notes: string[] }> {
  checkBudget(options);
  parseOverrides({ concurrency: options.concurrency });
  const { trial, steps } = await faultyTrial(run, id);
  if (options.reruns === 0) return { trial, steps, budget: noBudget, notes: [] };
  try {
    const loaded = await specOf(run, options);
    const planned = plannedOf(loaded, run, trial);
    const isBeside = !['plain', 'pinned'].includes(trial.condition);
    const plain = isBeside
      ? plannedOf(loaded, run, { ...trial, condition: 'plain', plan: undefined })
      : planned;
    const subject = { loaded, trial, steps, planned, plain };
    return { trial, steps, subject, budget: budgetFor(subject, options), notes: [] };
  } catch (error) {
    // Records can still be compared, unless the user named a spec and so expects it to be used.
    if (!(error instanceof InputError) || options.spec) throw error;
    return { trial, steps, budget: noBudget, notes: [`Nothing could be run again: ${error.message}`] };
  }
}
