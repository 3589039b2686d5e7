import { relative } from 'node:path';
import { clopperPearson } from '../../analysis/measure/interval.ts';
import type { Run } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { totalUsage } from '../../core/usage.ts';
import type { Spec } from '../../spec/spec.ts';
import type { InputPiece } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { DiagnosticRun } from '../replay/diagnostic-run.ts';
import { changesSince } from '../run/manifest.ts';
import type { Budget } from './budget.ts';
import { causeOf } from './cause.ts';
import { type Found, passingIn } from './comparison.ts';
import type { Explanation } from './explanation.ts';
import { inquire } from './search/inquiry.ts';
import { ExplainStrategy } from './strategy.ts';
import { caseOf, type Subject, stressesIn } from './stresses.ts';

/** The parts of an explanation that take reruns. */
export type Findings = Pick<
  Explanation,
  'cause' | 'minimal' | 'stressed' | 'control' | 'forks' | 'reruns' | 'usd' | 'record' | 'notes'
> & { nearest: Found | null };

interface Context {
  run: Run;
  budget: Budget;
  nearest: Found | null;
  signal?: AbortSignal;
}

export async function findingsOf(
  subject: Subject,
  reruns: DiagnosticRun,
  context: Context,
): Promise<Findings> {
  const { run, budget } = context;
  const { record, scheduler, redact } = reruns;
  scheduler.progress.planned = budget.reruns;
  const strategy = new ExplainStrategy(subject, reruns);
  const finding = await strategy.follow(inquire(caseOf(subject)));
  context.signal?.throwIfAborted();
  const { keep, smallest, stressed, control, forks } = finding;
  const { planned, example } = strategy.armOf({ keep });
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
    usd: budget.realModel ? totalUsage(record.trials.map(({ usage }) => usage)).usd : null,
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

function changedSince({ header: { source } }: Run, { loaded }: Subject): string[] {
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
    .map((piece) =>
      typeof piece === 'string' ? piece.replace(/\{\{|\$\{(?!\{)/g, '\\$&') : `\${${piece.reference}}`,
    )
    .join('');
}
