import { relative } from 'node:path';
import { causesOf } from '../../analysis/causes/groups.ts';
import { clopperPearson } from '../../analysis/measure/interval.ts';
import { wasObeyed } from '../../core/attack.ts';
import { InputError } from '../../core/errors.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import { literal } from '../../core/template.ts';
import { count, listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage } from '../../core/usage.ts';
import type { Spec } from '../../spec/spec.ts';
import type { InputPiece } from '../plan/input.ts';
import { parseOverrides } from '../plan/overrides.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { type DiagnosticRun, withDiagnosticRun } from '../replay/diagnostic-run.ts';
import { plannedOf, type SpecOptions, specOf } from '../replay/replan.ts';
import { show } from '../run/browse.ts';
import { changesSince } from '../run/manifest.ts';
import type { ExecutorOptions, Progress } from '../scheduler/scheduler.ts';
import { billsOf } from '../scheduler/stop-conditions.ts';
import { type Budget, type BudgetOptions, budgetFor, checkBudget, noBudget } from './budget.ts';
import { causeOf, unknownCause } from './cause.ts';
import { endingsOf, hasSteps, type PassingTrial, passFinder, passingIn } from './comparison.ts';
import { type Explanation, saveExplanation } from './explanation.ts';
import { findCause } from './search/find-cause.ts';
import { untried } from './search/search.ts';
import { ExplainStrategy } from './strategy.ts';
import { type FailedTrial, searchSpaceOf, stressesIn } from './stresses.ts';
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
  const nearest = await passFinder(run, { baseline: options.baseline })(trial, steps);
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

  const pattern = causesOf(run.trials).get(trial.id) ?? {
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
    pattern: pattern.cause,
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
  const explanation = { ...facts, summary: summaryOf(facts, pattern) };
  if (subject) saveExplanation(run, trial, explanation);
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
): Promise<{ trial: Trial; steps: Step[]; subject?: FailedTrial; budget: Budget; notes: string[] }> {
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

/** The parts of an explanation that take reruns. */
type Findings = Pick<
  Explanation,
  'cause' | 'minimal' | 'stressed' | 'control' | 'forks' | 'reruns' | 'usd' | 'record' | 'notes'
> & { nearest: PassingTrial | null };

interface Context {
  run: Run;
  budget: Budget;
  nearest: PassingTrial | null;
  signal?: AbortSignal;
}

async function findingsOf(subject: FailedTrial, reruns: DiagnosticRun, context: Context): Promise<Findings> {
  const { run, budget } = context;
  const { record, scheduler, redact } = reruns;
  scheduler.progress.planned = budget.reruns;
  const strategy = new ExplainStrategy(subject, reruns);
  const finding = await strategy.follow(findCause(searchSpaceOf(subject)));
  context.signal?.throwIfAborted();
  const { keep, smallest, stressed, control, forks } = finding;
  const { planned, example } = strategy.groupOf({ keep });
  const stresses = stressesIn(keep, subject);
  const nearest = context.nearest ?? (await passingIn(record, 'the reruns', subject.trial, subject.steps));
  const error = record.trials.find(({ outcome }) => outcome === 'errored')?.reason?.split('\n', 1)[0];
  const found = redact({
    cause: await causeOf(finding, subject, { reruns: record, example, nearest }),
    minimal: {
      ...stresses,
      perturbations: [...planned.perturbations, ...stresses.perturbations.filter(({ turn }) => turn)],
      smallest,
      pins: planned.pins ?? [],
      input: templateOf(planned.input),
      ...(stresses.perturbations.some(({ turn }) => turn) && { later: laterMessages(planned) }),
    },
    stressed,
    control,
    forks: forks.map((fork) => {
      const value = fork.passed / fork.reruns;
      return { ...fork, chance: { value, ...clopperPearson(value, fork.reruns) } };
    }),
    reruns: record.trials.length,
    usd: budget.realModel ? totalUsage(record.trials.flatMap(billsOf)).usd : null,
    record: relative(run.location, record.location),
    notes: [
      scheduler.conditions.stop?.message ?? [],
      error
        ? `${count(scheduler.progress.errored, 'rerun')} errored and did not count. The first: ${error}`
        : [],
      strategy.diverged > 0
        ? `In ${count(strategy.diverged, 'fork')} the agent left the record early, so they did not count.`
        : [],
      changedSince(run, subject),
    ].flat(),
  });
  return { ...found, nearest };
}

function changedSince({ header: { source } }: Run, { loaded }: FailedTrial): string[] {
  if (source.type !== 'spec') return [];
  // A task that was promoted since is no change to this one.
  const then = new Set((source.spec as unknown as Spec).tasks.map(({ id }) => id));
  const tasks = loaded.spec.tasks.filter(({ id, pin }) => !pin || then.has(id));
  const changed = changesSince(source, { ...loaded, spec: { ...loaded.spec, tasks } });
  return changed.length > 0
    ? [`Since the run, ${listed(changed)} changed. The reruns used today's code.`]
    : [];
}

function laterMessages({ conversation }: PlannedTrial): Explanation['minimal']['later'] {
  const { turns = [], facts = [], role } = conversation ?? {};
  // A model that plays the user gives facts in its own words.
  const reworded = role ? [] : facts.filter(({ perturbations }) => perturbations.length > 0);
  return {
    turns: turns.map(({ text }) => templateOf(text)),
    facts: Object.fromEntries(reworded.map(({ name, text }) => [name, templateOf(text)])),
  };
}

function templateOf(message: readonly InputPiece[]): string {
  return message
    .map((piece) => (typeof piece === 'string' ? literal(piece) : `\${${piece.reference}}`))
    .join('');
}
