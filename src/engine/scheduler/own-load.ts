import { performance } from 'node:perf_hooks';

const windowMs = 50;
/** Shares of the time in which our own thread had work. */
const [saturated, slack] = [0.9, 0.5];
/** With one trial at a time, our thread would wait for the agent. */
const fewest = 2;

/**
 * Once Seatrial's own thread is always busy, more trials at once only wait for it, and each needs a process and warms
 * it up. So fewer start while that lasts. The limit goes as soon as the thread has time to spare.
 */
export class OwnLoad {
  readonly #measure: typeof performance.eventLoopUtilization;
  #since: ReturnType<typeof performance.eventLoopUtilization>;
  #limit = Number.POSITIVE_INFINITY;

  constructor(measure = performance.eventLoopUtilization) {
    this.#measure = measure;
    this.#since = measure();
  }

  allows(running: number): boolean {
    const { idle, active, utilization } = this.#measure(this.#since);
    if (idle + active >= windowMs) {
      this.#since = this.#measure();
      if (utilization < slack) this.#limit = Number.POSITIVE_INFINITY;
      else if (utilization > saturated) this.#limit = Math.max(fewest, Math.min(this.#limit, running) - 1);
      else this.#limit = Math.ceil(1.25 * this.#limit);
    }
    return running < this.#limit;
  }
}
