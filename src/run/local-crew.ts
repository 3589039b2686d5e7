import type { PlannedTrial } from '../plan/trials.ts';
import { takesTurns } from '../spec/shared-state.ts';
import { runTrial, type TrialRecord } from '../trial/run-trial.ts';
import { Slot } from '../trial/slot.ts';
import type { Stage } from '../trial/stage.ts';
import { Attempts } from './attempts.ts';
import type { Crew } from './crew.ts';

/** Runs trials on this machine, in slots that are opened as they are needed. */
export class LocalCrew implements Crew {
  readonly width: number;
  readonly notes: readonly string[];
  readonly confined: boolean;
  readonly #stage: Stage;
  readonly #attempts: Attempts | undefined;
  readonly #slots: Promise<Slot>[] = [];
  readonly #free: Promise<Slot>[] = [];
  readonly #waiting: (() => void)[] = [];

  /** `dir` is the run's folder, which may say that workers began some of these trials before. */
  constructor(stage: Stage, dir: string | undefined, concurrency = stage.spec.concurrency) {
    this.width = stage.network.fixedPorts.size > 0 || takesTurns(stage.spec) ? 1 : concurrency;
    this.notes = stage.sandbox.notes;
    this.confined = stage.sandbox.confined;
    this.#stage = stage;
    this.#attempts = dir === undefined ? undefined : new Attempts(stage.spec, dir);
  }

  get busy(): number {
    return this.#slots.length - this.#free.length;
  }

  async run(planned: PlannedTrial, asked: number, signal: AbortSignal): Promise<TrialRecord> {
    const attempt = this.#attempts?.next(planned, asked) ?? asked;
    if (typeof attempt !== 'number') return attempt;
    while (this.busy >= this.width) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const slot = this.#free.pop() ?? this.#open();
    try {
      return await runTrial(planned, attempt, this.#stage, await slot, signal);
    } finally {
      this.#free.push(slot);
      this.#waiting.shift()?.();
    }
  }

  async close(): Promise<void> {
    // A slot that did not open has already failed its trial.
    await Promise.allSettled(this.#slots.map(async (slot) => (await slot).close()));
  }

  #open(): Promise<Slot> {
    const slot = Slot.open(this.#stage, this.#slots.length + 1);
    this.#slots.push(slot);
    return slot;
  }
}
