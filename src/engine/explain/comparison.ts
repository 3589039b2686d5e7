import { dirname, join } from 'node:path';
import { lineOf } from '../../analysis/causes/differences.ts';
import { type Neighbour, nearestPassing } from '../../analysis/causes/nearest.ts';
import { evaluateGate } from '../../analysis/gate/evaluate.ts';
import { arrange } from '../../analysis/measure/cells.ts';
import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { runsBeside } from '../../record/home.ts';
import { readHeader, readRun } from '../../record/reader.ts';

/** A passing trial, and where it was found. */
export interface PassingTrial extends Neighbour {
  run: Run;
  source: 'this run' | 'the baseline' | 'the last green run' | 'another agent' | 'the reruns';
}

/** How many earlier runs are looked through for a green one. */
const MOST_RUNS = 20;

/** The nearest passing trial: from any baseline, or else the trial's own run, the last green one, or another agent. */
export async function findPassing(
  run: Run,
  trial: Trial,
  steps: readonly Step[],
  baseline?: Run,
): Promise<PassingTrial | null> {
  const within = (other: Run | undefined, source: PassingTrial['source']): Promise<PassingTrial | null> =>
    passingIn(other, source, trial, steps);
  const rival = run.trials.find(({ task, outcome }) => task === trial.task && outcome === 'passed');
  return (
    (await within(baseline, 'the baseline')) ??
    (await within(run, 'this run')) ??
    (await within(await lastGreen(run, trial), 'the last green run')) ??
    (rival ? passingIn(run, 'another agent', { ...trial, agent: rival.agent }, steps) : null)
  );
}

export async function passingIn(
  run: Run | undefined,
  source: PassingTrial['source'],
  trial: Trial,
  steps: readonly Step[],
): Promise<PassingTrial | null> {
  const neighbour = run && (await nearestPassing(run, trial, steps));
  return run && neighbour ? { ...neighbour, run, source } : null;
}

/** The newest earlier sweep of the same spec that passed its gate, or with no gate, that passed this task. */
async function lastGreen({ header, location }: Run, { agent, task }: Trial): Promise<Run | undefined> {
  if (header.source.type !== 'spec' || !header.source.file) return undefined;
  for (const dir of runsBeside(dirname(join(location, header.source.file))).slice(0, MOST_RUNS)) {
    // A run that cannot be read is no reason to explain nothing.
    const other = await readHeader(dir).catch(() => undefined);
    if (other?.name !== header.name || other.purpose || other.createdAt >= header.createdAt) continue;
    const run = await readRun(dir).catch(() => undefined);
    const passed = run?.trials.some(
      (each) => each.agent === agent && each.task === task && each.outcome === 'passed',
    );
    if (run && passed && evaluateGate(other.design, arrange(run), {}).verdict !== 'fail') return run;
  }
  return undefined;
}

/** One thing that a failed trial and a passing one ended with. A side is null where its record has none. */
export interface EndingPair {
  /** `answer`, `score`, or `check NAME`. */
  what: string;
  ours: string | null;
  theirs: string | null;
}

/** False for a source with no trajectory. A trial that is known to have made no call has its steps. */
export function hasSteps({ actions }: Trial, steps: readonly Step[]): boolean {
  return steps.length > 0 || actions !== null;
}

/** The two answers and scores, and each check whose outcome differs. */
export function endingsOf(ours: Trial, theirs: Trial): EndingPair[] {
  const both = (what: string, read: (trial: Trial) => string | null | undefined): EndingPair => {
    const side = (trial: Trial): string | null => lineOf(read(trial) ?? '') || null;
    return { what, ours: side(ours), theirs: side(theirs) };
  };
  const checks = ours.checks.flatMap(({ name, outcome }, at) => {
    // Another tool may give two checks one name.
    const twin = [theirs.checks[at], ...theirs.checks].find((other) => other?.name === name);
    if (outcome === (twin?.outcome ?? 'passed')) return [];
    return both(`check ${name}`, (trial) => {
      const check = trial === ours ? ours.checks[at] : twin;
      return check && (check.found || check.outcome);
    });
  });
  return [
    both('answer', ({ answer }) => answer),
    both('score', ({ score }) => score?.toString()),
    ...checks,
  ].filter((ending) => ending.ours !== null || ending.theirs !== null);
}
