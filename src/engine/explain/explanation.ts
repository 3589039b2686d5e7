import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Pair } from '../../analysis/causes/align.ts';
import type { CauseName } from '../../analysis/causes/catalogue.ts';
import type { Difference } from '../../analysis/causes/differences.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import type { Pin } from '../../core/faults.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { readInside, writeWhole } from '../../record/layout.ts';
import type { Budget } from './budget.ts';
import type { EndingPair, PassingTrial } from './comparison.ts';
import type { Tally } from './search/search.ts';
import type { Stresses } from './stresses.ts';

export interface Cause {
  type: 'fault' | 'perturbation' | 'decision' | 'unknown';
  /** Numbered as in the explained trial. Null if the cause is unknown, or the trial has no step to name. */
  step: number | null;
  name: string | null;
  /** The step in a line. */
  text: string | null;
}

/** Why a trial failed, and the evidence. */
export interface Explanation {
  format: typeof FORMAT;
  trial: Pick<Trial, 'id' | 'agent' | 'task' | 'severity' | 'reason'>;
  cause: Cause;
  /** Two or three plain sentences. */
  summary: string[];
  /** The group that reports put the trial in. */
  pattern: CauseName;
  /** The nearest passing trial, and how this one differs. Null if there is none. */
  nearest: {
    trial: string;
    run: string;
    source: PassingTrial['source'];
    differences: Difference[];
    pairs: Pair[];
    /** Only where a trial's steps were not recorded: how the two ended, which is all there is to compare. */
    endings?: EndingPair[];
  } | null;
  /** The stresses that bring the failure back. Without reruns, they are all that the trial had. */
  minimal: Stresses & {
    /** False if some of them may not be needed. */
    smallest: boolean;
    /** The faults, as a task would pin them, and the input, as its template. Null without reruns. */
    pins: Pin[] | null;
    input: string | null;
    /** If a later message has to be reworded: the templates of the user's turns, and of its reworded facts by name. */
    later?: { turns: string[]; facts: Record<string, string> };
  };
  /** Reruns from the start, with the minimal stresses and with none. */
  stressed: Tally;
  control: Tally;
  /** The chance of passing when the steps before `liveFrom` are replayed, with its 95% interval. */
  forks: (Tally & { liveFrom: number; chance: Interval })[];
  /** All that were run, whether or not they could be graded. */
  reruns: number;
  /** What they cost, on a real model whose prices are known. */
  usd: number | null;
  budget: Budget;
  /** The folder that holds the reruns, relative to the run's. */
  record: string | null;
  /** Whole sentences on what limits the evidence. */
  notes: string[];
}

const fileOf = ({ location }: Run, { id, attempt }: Trial): string =>
  join(location, 'explanations', `${id}.${attempt}.json`);

/** What `explain` last found for a trial by running it again, if it has. */
export function savedExplanation(run: Run, trial: Trial): Explanation | null {
  try {
    const kept: unknown = parseJson(readInside(run.location, fileOf(run, trial)));
    return isObject(kept) && kept.format === FORMAT && isObject(kept.minimal)
      ? (kept as unknown as Explanation)
      : null;
  } catch {
    return null;
  }
}

/** A later "unknown", as from a fixed agent or a small budget, does not overwrite a cause that was found. */
export function saveExplanation(run: Run, trial: Trial, explanation: Explanation): void {
  const earlier = savedExplanation(run, trial);
  if (explanation.cause.type === 'unknown' && earlier && earlier.cause.type !== 'unknown') return;
  const file = fileOf(run, trial);
  mkdirSync(dirname(file), { recursive: true });
  writeWhole(file, `${JSON.stringify(explanation, null, 2)}\n`);
}
