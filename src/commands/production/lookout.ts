import { rateText } from '../../analysis/measure/interval.ts';
import { warningOf } from '../../core/omission.ts';
import type { Spool } from '../../ingest/collect/spool.ts';
import { watchRate } from './alarm.ts';
import type { SuiteRate } from './suite-rate.ts';

/** Tells the user what a running collector finds, and seldom enough that a log stays readable. */
export class Lookout {
  readonly #warn: (warning: string) => void;
  readonly #suite: SuiteRate | null;
  readonly #toldAt = new Map<string, number>();
  readonly #toldOf = new Set<string>();
  #raised = false;
  #nextLookMs = 0;

  constructor(suite: SuiteRate | null, warn: (warning: string) => void = () => {}) {
    this.#suite = suite;
    this.#warn = warn;
  }

  refused(status: number, message: string): void {
    if (Date.now() - (this.#toldAt.get(message) ?? 0) < 60_000) return;
    this.#toldAt.set(message, Date.now());
    this.#warn(
      `${status === 200 ? 'Some spans were rejected' : `A request was answered with ${status}`}: ${message}`,
    );
  }

  /** Reads every outcome again, since late spans change old ones. That may take a fiftieth of the time. */
  look(spool: Spool, { now = false } = {}): void {
    const startMs = Date.now();
    if (startMs < this.#nextLookMs && !now) return;
    // The last look is followed by the summary, which has these.
    for (const warning of now ? [] : spool.leftOut().map(warningOf)) {
      if (!this.#toldOf.has(warning)) this.#warn(`NOT CHECKED so far: ${warning}`);
      this.#toldOf.add(warning);
    }
    if (this.#suite) this.#watch(spool, this.#suite);
    this.#nextLookMs = Date.now() + Math.max(500, 50 * (Date.now() - startMs));
  }

  #watch(spool: Spool, { heldTo: { value, low } }: SuiteRate): void {
    const drop = watchRate(spool.passes(), low);
    if (drop && !this.#raised)
      this.#warn(
        `ALARM: production passed ${drop.passed} of a stretch of ${drop.raisedAt - drop.from + 1} traces, against ${rateText(value)} in the test suite. See "seatrial production".`,
      );
    this.#raised = drop !== null;
  }
}
