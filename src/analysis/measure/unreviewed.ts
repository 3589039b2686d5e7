import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { type Cell, gradedIn, gridCells, tally, trialsOf } from './cells.ts';
import { byText, groupBy } from './grouping.ts';
import { CONFIDENCE_NEEDED, withConfidence } from './metrics/predictability.ts';
import { HOLDOUT, type PooledRate, pooledRate } from './slices.ts';

/** What a rule for skipping review did on trials that had no part in choosing it. */
export interface Trusted {
  /** The share of those trials that it lets through. */
  share: number;
  /** Their pass rate; null if it lets none through. */
  achieved: PooledRate | null;
  /** Whether the whole interval of `achieved` clears the target, misses it, or neither. */
  verdict: 'met' | 'missed' | 'unproven' | null;
}

export interface Unreviewed {
  target: number;
  /** Tasks with any of these tags go unreviewed. */
  byTag: (Trusted & { tags: string[] }) | null;
  /** Trials at or above this confidence go unreviewed. The threshold is null if none reached the target. */
  byConfidence: (Trusted & { threshold: number | null }) | null;
  /** For each of the two that is null, what would provide it. */
  needs: Partial<Record<'byTag' | 'byConfidence', string>>;
}

const TAGS_NEEDED = 'Give the tasks "tags".';
const REPEATS_NEEDED = 'Run each task at least twice: one half chooses the rule, and the other tests it.';

/** Odd repeats choose a rule and even ones test it. A split by trial would put the same draws on both sides. */
export function unreviewed(cells: readonly Cell[], design: Design, target: number): Unreviewed {
  const trials = gradedIn(trialsOf(gridCells(cells)));
  const tagsOf = new Map(design.tasks.map(({ id, tags }) => [id, tags]));
  const tags = ({ task }: Trial): string[] => tagsOf.get(task) ?? [];
  const choosing = trials.filter((trial) => trial.repeat % 2 === 1 && !tags(trial).includes(HOLDOUT));
  const testing = trials.filter(({ repeat }) => repeat % 2 === 0);

  const unsplit = choosing.length === 0 || testing.length === 0 ? REPEATS_NEEDED : null;
  const noTag = design.tasks.some((task) => task.tags.some((tag) => tag !== HOLDOUT)) ? unsplit : TAGS_NEEDED;
  const noThreshold = withConfidence(trials).length > 0 ? unsplit : CONFIDENCE_NEEDED;

  const chosen = soundTags(choosing, tags, target);
  const tagged = testing.filter((trial) => tags(trial).some((tag) => chosen.has(tag)));
  const threshold = lowestThreshold(choosing, target);
  const sure = withConfidence(testing).filter(
    ({ confidence }) => threshold !== null && confidence >= threshold,
  );
  return {
    target,
    byTag: noTag ? null : { tags: [...chosen].sort(byText), ...tested(tagged, testing.length, target) },
    byConfidence: noThreshold ? null : { threshold, ...tested(sure, testing.length, target) },
    needs: { ...(noTag && { byTag: noTag }), ...(noThreshold && { byConfidence: noThreshold }) },
  };
}

/** From the best tag down, each whose trials reach the target, leaving out those that a better tag already covers. */
function soundTags(trials: readonly Trial[], tags: (trial: Trial) => string[], target: number): Set<string> {
  const rate = (own: readonly Trial[]): number => tally(own).passed / own.length;
  const uses = trials
    .filter((trial) => tags(trial).length > 0)
    .flatMap((trial) => [...new Set(tags(trial))].map((tag) => ({ tag, trial })));
  const candidates = [...groupBy(uses, ({ tag }) => tag)]
    .map(([tag, used]) => ({ tag, own: used.map(({ trial }) => trial) }))
    .map((candidate) => ({ ...candidate, value: rate(candidate.own) }))
    .sort((a, b) => b.value - a.value || b.own.length - a.own.length || byText(a.tag, b.tag));
  const chosen = new Set<string>();
  for (const { tag, own } of candidates) {
    const added = own.filter((trial) => !tags(trial).some((other) => chosen.has(other)));
    if (added.length > 0 && rate(added) >= target) chosen.add(tag);
  }
  return chosen;
}

/** The lowest stated confidence at which the trials from there up reach the target. */
function lowestThreshold(trials: readonly Trial[], target: number): number | null {
  const levels = [...groupBy(withConfidence(trials), ({ confidence }) => confidence)].sort(
    ([a], [b]) => b - a,
  );
  let [passed, graded] = [0, 0];
  let lowest: number | null = null;
  for (const [confidence, tied] of levels) {
    passed += tally(tied).passed;
    graded += tied.length;
    if (passed / graded >= target) lowest = confidence;
  }
  return lowest;
}

function tested(through: readonly Trial[], of: number, target: number): Trusted {
  const achieved = pooledRate(through);
  const verdict =
    achieved && (achieved.low >= target ? 'met' : achieved.high < target ? 'missed' : 'unproven');
  return { share: through.length / of, achieved, verdict };
}
