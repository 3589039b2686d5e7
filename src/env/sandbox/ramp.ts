import { availableParallelism } from 'node:os';
import { within } from '../../core/time.ts';

/** A start that takes longer is waiting for something other than a core, and holds up no other. */
const longestTurnMs = 1000;

/**
 * Lets a few programs start at a time. Hundreds that start together share the cores, and all are late. In turn,
 * the first are at work while the last still wait.
 */
export class Ramp {
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(width = availableParallelism()) {
    this.#free = width;
  }

  /** `start` resolves once its program is up. */
  async pass<Result>(start: () => Promise<Result>): Promise<Result> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const started = Promise.resolve().then(start);
    const leave = (): void => {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    };
    within(started, longestTurnMs).then(leave, leave);
    return started;
  }
}
