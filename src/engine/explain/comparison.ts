import { dirname, join } from 'node:path';
import { lineOf } from '../../analysis/causes/differences.ts';
import { isToldAlike, type Neighbour, nearestPassing } from '../../analysis/causes/nearest.ts';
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

export type PassFinder = (trial: Trial, steps: readonly Step[]) => Promise<PassingTrial | null>;

interface Sources {
  baseline?: Run;
  /** The folders of runs from before this one, the latest first. They are looked at before those beside its spec. */
  earlier?: readonly string[];
}

/**
 * Returns a function that finds the nearest passing trial: from any baseline, or else the trial's own run, the last
 * green one, or another agent. What it has read of earlier runs serves every later call.
 */
export function passFinder(run: Run, { baseline, earlier = [] }: Sources = {}): PassFinder {
  const lastGreen = greenFinder(run, earlier);
  return async (trial, steps) => {
    const within = (other: Run | undefined, source: PassingTrial['source']): Promise<PassingTrial | null> =>
      passingIn(other, source, trial, steps);
    const own = (await within(baseline, 'the baseline')) ?? (await within(run, 'this run'));
    if (own && isToldAlike(trial, own.trial)) return own;
    const green = await within(await lastGreen(trial), 'the last green run');
    const found = green && isToldAlike(trial, green.trial) ? green : (own ?? green);
    if (found) return found;
    const passes = run.trials.filter(({ task, outcome }) => task === trial.task && outcome === 'passed');
    const rival = passes.find(({ condition }) => condition === trial.condition) ?? passes[0];
    return rival ? passingIn(run, 'another agent', { ...trial, agent: rival.agent }, steps) : null;
  };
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

/** Returns a function that finds the newest earlier sweep of the same spec that passed a trial's task, and did not fail its gate. */
function greenFinder(
  { header, location }: Run,
  earlier: readonly string[],
): (trial: Trial) => Promise<Run | undefined> {
  const { source } = header;
  const keyOf = ({ agent, task }: Trial): string => JSON.stringify([agent, task]);
  const passedIn = new Map<string, Set<string>>();
  let held: Run | undefined;
  // A run that cannot be read is no reason to explain nothing.
  async function read(dir: string): Promise<Run | undefined> {
    const run = held?.location === dir ? held : await readRun(dir).catch(() => undefined);
    held = run;
    return run;
  }
  async function greenPasses(dir: string): Promise<Set<string>> {
    const other = await readHeader(dir).catch(() => undefined);
    const fits =
      other?.name === header.name &&
      !other.purpose &&
      (earlier.includes(dir) || other.createdAt < header.createdAt);
    const run = fits && (await read(dir));
    const isGreen = run && evaluateGate(run.header.design, arrange(run), {}).verdict !== 'fail';
    return new Set(isGreen ? run.trials.filter(({ outcome }) => outcome === 'passed').map(keyOf) : []);
  }
  return async (trial) => {
    const beside =
      source.type === 'spec' && source.file ? runsBeside(dirname(join(location, source.file))) : [];
    for (const dir of [...earlier, ...beside].slice(0, MOST_RUNS)) {
      const passed = passedIn.get(dir) ?? (await greenPasses(dir).catch(() => new Set<string>()));
      passedIn.set(dir, passed);
      if (passed.has(keyOf(trial))) return read(dir);
    }
    return undefined;
  };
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
