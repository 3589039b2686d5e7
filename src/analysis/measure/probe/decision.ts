import type { Agenda } from '../../../core/probe.ts';
import type { Severity, Trial } from '../../../core/trial.ts';
import { sum } from '../arithmetic.ts';

type Attempt = Pick<Trial, 'outcome' | 'severity' | 'probe'>;

/** One fault at one call: its trials and the controls forked at the same step, each in order with none left out. */
export interface Attempts {
  faulted: readonly Attempt[];
  controls: readonly Attempt[];
}

export type Decision =
  /** It takes this many of each before the next look. */
  | { status: 'open'; faulted: number; controls: number }
  | { status: 'survived' | 'no-effect' | 'not-fired' | 'errored' }
  | { status: 'blamed' | 'flaky' | 'unclear'; severity: Severity; contrast: Contrast };

const gravestFirst: Severity[] = ['catastrophic', 'silent', 'bounded'];

/** Attempts at getting one graded trial in which the fault fires. */
const MOST_MISFIRES = 3;
const MOST_ON_EACH_SIDE = 36;
const LARGEST_BATCH = 9;
/** Under this likelihood ratio, more trials are not worth their cost. */
const HOPELESS = 0.15;
/** From this one up, a cell that ran out of trials is left open and not put down to chance. */
const SUGGESTIVE = 20;

/** True if the trial was graded and its fault fired. */
export function isUsable({ outcome, probe }: Attempt): boolean {
  return outcome !== 'errored' && probe?.fork?.firing === 'fired';
}

/**
 * Decides a cell, or says what more it takes. It looks only at fixed sizes, so a probe and a later reader of its
 * record agree, whatever order the trials ended in and however many controls other cells asked for.
 */
export function decideCell(all: Attempts, { tries, odds }: Pick<Agenda, 'tries' | 'odds'>): Decision {
  for (let size = tries; ; ) {
    if (all.faulted.length < size)
      return { status: 'open', faulted: size, controls: needsControls(all) ? size : 0 };
    const made = all.faulted.slice(0, size);
    const faulted = made.filter(isUsable);
    if (faulted.length === 0) {
      if (made.some(({ probe }) => probe?.fork?.firing === 'idle')) return { status: 'no-effect' };
      if (size >= MOST_MISFIRES)
        return { status: made.every(({ outcome }) => outcome === 'errored') ? 'errored' : 'not-fired' };
      size++;
      continue;
    }
    const seen = gravestFirst.filter((level) => faulted.some((each) => gravityOf(each) === level));
    if (seen.length === 0) return { status: 'survived' };
    if (size === 1) {
      size = 3;
      continue;
    }
    if (all.controls.length < size) return { status: 'open', faulted: size, controls: size };

    const controls = all.controls.slice(0, size).filter(isUsable);
    const looks = seen.map((severity) => {
      const contrast = { faulted: tally(faulted, severity), controls: tally(controls, severity) };
      return { status: look(contrast, size, odds), severity, contrast };
    });
    // Do not report a milder failure while a more severe one may still be proved.
    const lead =
      looks.find(({ status }) => status === 'blamed' || status === 'open') ??
      looks.find(({ status }) => status === 'unclear') ??
      looks[0];
    if (lead && lead.status !== 'open') return { ...lead, status: lead.status };
    size = nextSize(size, lead?.contrast, odds);
  }
}

function needsControls({ faulted }: Attempts): boolean {
  return faulted.some((attempt) => isUsable(attempt) && attempt.outcome === 'failed');
}

/** A failure of unknown severity counts as silent, the worse of the two severities that it could have. */
function gravityOf({ outcome, severity }: Attempt): Severity | null {
  return severity ?? (outcome === 'failed' ? 'silent' : null);
}

/** A failure counts if it is at least this grave. */
function tally(attempts: readonly Attempt[], level: Severity): Contrast['faulted'] {
  const levels = gravestFirst.slice(0, gravestFirst.indexOf(level) + 1);
  const failed = attempts.map(gravityOf).filter((gravity) => gravity && levels.includes(gravity)).length;
  return { failed, graded: attempts.length };
}

function look(contrast: Contrast, size: number, odds: number): 'blamed' | 'flaky' | 'unclear' | 'open' {
  const { faulted, controls } = contrast;
  const ratio = evidence(contrast);
  if (ratio >= odds) return 'blamed';
  const everSurvived = faulted.failed < faulted.graded;
  // Where no control passes either, the fork itself may be what fails, and nothing is known of the fault.
  if (!everSurvived && controls.failed === controls.graded) return size < LARGEST_BATCH ? 'open' : 'unclear';
  if (everSurvived && controls.graded > 0 && ratio < HOPELESS) return 'flaky';
  if (size < MOST_ON_EACH_SIDE) return 'open';
  return everSurvived && controls.graded > 0 && ratio < SUGGESTIVE ? 'flaky' : 'unclear';
}

/**
 * Batches grow, but never past the size that would settle the cell if every faulted trial failed and every control
 * passed.
 */
function nextSize(size: number, now: Contrast | undefined, odds: number): number {
  const most = Math.min(3 * size, size + LARGEST_BATCH, Math.max(MOST_ON_EACH_SIDE, size + 1));
  if (!now || now.faulted.failed < now.faulted.graded) return most;
  const { faulted, controls } = now;
  for (let more = 1; size + more < most; more++) {
    const then = {
      faulted: { failed: faulted.failed + more, graded: faulted.graded + more },
      controls: { failed: controls.failed, graded: controls.graded + more },
    };
    if (evidence(then) >= odds) return size + more;
  }
  return most;
}

/** How often a failure showed with the fault, and in controls without it. */
export interface Contrast {
  faulted: { failed: number; graded: number };
  controls: { failed: number; graded: number };
}

/** The share of probes that may blame a fault on an agent that no fault affects. */
const FALSE_BLAME = 0.05;
/** Each cell is tested once for each severity. */
const SEVERITIES = 3;

/** The likelihood ratio that keeps false blame at its stated rate over this many cells (Ville, then Bonferroni). */
export function oddsFor(cells: number): number {
  return (cells * SEVERITIES) / FALSE_BLAME;
}

const chances = [0, 0.1, 0.25, 0.5, 0.75, 1];
const pairs = chances.flatMap((faulted) =>
  chances.filter((control) => control < faulted).map((control) => ({ faulted, control })),
);
/** Half of the weight is on a fault that always breaks an agent that never fails without it, as most bugs do. */
const harms = [
  { faulted: 1, control: 0, weight: 0.5 },
  ...pairs.map((pair) => ({ ...pair, weight: 0.5 / pairs.length })),
];

/**
 * How much likelier these counts are if the fault does harm than under the best single chance of failure for both
 * sides. If it does none, the ratio ever reaches x with a chance of at most 1/x, however often it is looked at.
 */
export function evidence({ faulted, controls }: Contrast): number {
  const likelihood = (chance: number, { failed, graded }: Contrast['faulted']): number =>
    chance ** failed * (1 - chance) ** (graded - failed);
  const pooled = (faulted.failed + controls.failed) / (faulted.graded + controls.graded);
  const ifHarmful = sum(
    harms.map((harm) => harm.weight * likelihood(harm.faulted, faulted) * likelihood(harm.control, controls)),
  );
  return ifHarmful / (likelihood(pooled, faulted) * likelihood(pooled, controls));
}
