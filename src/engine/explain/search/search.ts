// A search hands out candidates and takes back results. It does no I/O, so it can be tried on simulated agents.

/** What came of all the graded reruns of one candidate. */
export interface Tally {
  reruns: number;
  passed: number;
  /** Those that failed in the same way as the trial in question. */
  same: number;
}

export interface Candidate {
  /** Which of the trial's stresses to keep, by position. */
  keep: readonly number[];
  /** For a fork: the first step that is not replayed. */
  liveFrom?: number;
}

/** Asks that a candidate's reruns, earlier ones included, be brought up to a number. */
export interface RerunRequest {
  candidate: Candidate;
  upTo: number;
}

/** Receives a tally for each request. A tally with fewer reruns than requested means that the budget is spent. */
export type Search<Finding> = Generator<RerunRequest[], Finding, Tally[]>;

export const untried: Tally = { reruns: 0, passed: 0, same: 0 };

/** A difference counts when chance would give one as large less often than this. It is strict as searches look often. */
export const SIGNIFICANT = 0.01;

export function* tallyOf(candidate: Candidate, upTo: number): Search<Tally> {
  const [tally = untried] = yield [{ candidate, upTo }];
  return tally;
}

/** The chance that `a` would be so far ahead of `b` in `field` if their rates were equal: Fisher's test, one-sided. */
export function chanceOfLead(a: Tally, b: Tally, field: 'passed' | 'same'): number {
  const hits = a[field] + b[field];
  const all = logChoose(a.reruns + b.reruns, hits);
  let chance = 0;
  for (let own = a[field]; own <= Math.min(a.reruns, hits); own++)
    chance += Math.exp(logChoose(a.reruns, own) + logChoose(b.reruns, hits - own) - all);
  return chance;
}

function logChoose(n: number, k: number): number {
  let log = 0;
  for (let i = 0; i < k; i++) log += Math.log((n - i) / (i + 1));
  return log;
}
