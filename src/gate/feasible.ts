import type { Design } from '../core/run.ts';
import { count } from '../core/text.ts';
import { type Bounds, clopperPearson } from '../measure/interval.ts';
import { passHat } from '../measure/pass-k.ts';
import { fewestTrials, kOf, ruleName, rulesOf } from './rules.ts';

/** The search gives up beyond this many sets of k trials in a cell. */
const LARGEST_SAMPLE = 1e7;

interface Question {
  rate: number;
  k: number;
  tasks: number;
  tail?: number;
}

/** The fewest trials of each task at which the bounds around `rate` are `enough`. Null if that is out of reach. */
export function trialsNeeded(
  { rate, k, tasks, tail }: Question,
  enough: (bounds: Bounds) => boolean,
): number | null {
  const suffices = (sets: number): boolean => enough(clopperPearson(rate, sets * tasks, tail));
  let tooFew = 0;
  let plenty = 1;
  while (!suffices(plenty)) {
    if (plenty * tasks > LARGEST_SAMPLE) return null;
    [tooFew, plenty] = [plenty, plenty * 2];
  }
  while (plenty - tooFew > 1) {
    const middle = Math.floor((tooFew + plenty) / 2);
    if (suffices(middle)) plenty = middle;
    else tooFew = middle;
  }
  return plenty * k;
}

/** A sentence for each rule that even an agent that never fails could not pass with the planned trials. */
export function unpassable(design: Design): string[] {
  const perfect = design.tasks.map(({ trials }) => ({ passed: trials, graded: trials }));
  return rulesOf(design).flatMap((rule) => {
    if (rule.agent !== undefined && !design.agents.includes(rule.agent)) return [];
    const k = kOf(rule);
    const planned = fewestTrials(design);
    const best = k > planned ? null : passHat(perfect, k);
    if (best && best.low >= rule.atLeast) return [];
    const needed = trialsNeeded({ rate: 1, k, tasks: perfect.length }, ({ low }) => low >= rule.atLeast);
    const subject = `The gate rule ${ruleName(rule)} cannot pass`;
    if (needed === null) {
      return `${subject}: no practical number of trials proves a rate that high. Lower "atLeast", or use a "never" rule.`;
    }
    return `${subject} with ${count(planned, 'trial')} of each task: even an agent that never fails needs ${needed.toLocaleString('en-US')}.`;
  });
}
