import type { Design, Harm } from '../../core/run.ts';
import type { Severity, Trial } from '../../core/trial.ts';
import { byText, groupBy } from './grouping.ts';

/** `unknown` is for a source that does not say how a trial failed. */
export type SeverityCounts = Record<Severity | 'unknown', number>;

/** Errored trials whose reasons begin alike. */
export interface ErrorGroup {
  count: number;
  /** The commonest of their reasons, in full. */
  reason: string;
  /** The id of a trial with that reason. */
  trial: string;
}

const gravity: SeverityCounts = { unknown: 0, bounded: 1, silent: 2, catastrophic: 3 };
const harmRank: Record<Harm, number> = { low: 1, medium: 2, high: 3 };

export function severities(trials: readonly Trial[]): SeverityCounts {
  const counts = { catastrophic: 0, silent: 0, bounded: 0, unknown: 0 };
  for (const { outcome, severity } of trials) if (outcome === 'failed') counts[severity ?? 'unknown']++;
  return counts;
}

/** How many trials hit each `never` rule, including the rules that none did. */
export function violations(trials: readonly Trial[], never: Design['never']): Map<string, number> {
  const counts = new Map(never.map(({ name }) => [name, 0]));
  for (const trial of trials)
    for (const name of trial.violations) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/**
 * The gravest failure, and then the lowest score. Among equals, the easiest to follow: the one that took least stress
 * or, where the source does not say how it failed, one whose task also has a pass to compare it with.
 */
export function worstFailure(trials: readonly Trial[], never: Design['never']): Trial | null {
  const harms = new Map(never.map(({ name, harm }) => [name, harm]));
  const harm = (trial: Trial): number =>
    Math.max(0, ...trial.violations.map((name) => harmRank[harms.get(name) ?? 'high']));
  const stresses = (trial: Trial): number => trial.faults.length + trial.perturbations.length;
  const taskOf = ({ agent, task }: Trial): string => `${agent}\n${task}`;
  let solved: Set<string> | undefined;
  function comparable(trial: Trial): number {
    if (trial.severity !== null) return 0;
    solved ??= new Set(trials.filter(({ outcome }) => outcome === 'passed').map(taskOf));
    return Number(solved.has(taskOf(trial)));
  }
  const lead = (a: Trial, b: Trial): number =>
    gravity[a.severity ?? 'unknown'] - gravity[b.severity ?? 'unknown'] ||
    harm(a) - harm(b) ||
    (b.score ?? 0) - (a.score ?? 0) ||
    stresses(b) - stresses(a) ||
    b.epsilon + b.lambda - (a.epsilon + a.lambda) ||
    comparable(a) - comparable(b);
  return trials
    .filter(({ outcome }) => outcome === 'failed')
    .reduce<Trial | null>((worst, trial) => (worst === null || lead(trial, worst) > 0 ? trial : worst), null);
}

/** From the commonest down. Numbers of four digits or more, such as ports and process ids, do not part groups. */
export function errorGroups(trials: readonly Trial[]): ErrorGroup[] {
  const errors = trials
    .filter(({ outcome, unscored }) => outcome === 'errored' && !unscored)
    .map(({ id, reason }) => ({ trial: id, reason: reason ?? 'No reason was recorded.' }));
  const groups = groupBy(errors, ({ reason }) => reason.split('\n', 1)[0]?.replace(/\d{4,}/g, '0'));
  return [...groups.values()]
    .flatMap((group) => {
      const [commonest = []] = [...groupBy(group, ({ reason }) => reason).values()].sort(
        (a, b) => b.length - a.length,
      );
      return commonest.slice(0, 1).map((example) => ({ count: group.length, ...example }));
    })
    .sort((a, b) => b.count - a.count || byText(a.reason, b.reason));
}
