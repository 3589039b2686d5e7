import type { Step } from '../../core/step.ts';
import { pause, within } from '../../core/time.ts';

/** How much later than in the record something may happen before the replay goes on without it. */
const patienceMs = 2000;
/** The longest gap that is kept between two calls that overlapped, so that a service takes them in order. */
const staggerMs = 25;

class Moment {
  readonly atMs: number;
  readonly come: Promise<void>;
  /** True once it has come, or has been waited for in vain. */
  over = false;
  #resolve = (): void => {};

  constructor(atMs: number) {
    this.atMs = atMs;
    this.come = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  pass(): void {
    this.over = true;
    this.#resolve();
  }
}

/** Holds calls and replies until all that came before them in the record has happened, so that races end the same way. */
export class Schedule {
  readonly #moments = new Map<Step, { start: Moment; end: Moment }>();

  constructor(calls: readonly Step[]) {
    for (const step of calls) {
      const startMs = step.startMs ?? 0;
      this.#moments.set(step, {
        start: new Moment(startMs),
        end: new Moment(step.endMs ?? Number.POSITIVE_INFINITY),
      });
    }
  }

  async start(step: Step, signal: AbortSignal): Promise<void> {
    const own = this.#moments.get(step);
    if (!own) return;
    const earlier = [...this.#moments]
      .filter(([{ index }]) => index < step.index)
      .map(([, moments]) => moments);
    const due = earlier.flatMap(({ start, end }) => (end.atMs < own.start.atMs ? [start, end] : [start]));
    await this.#after(due, own.start, signal);
    const previous = earlier.at(-1);
    if (previous && !previous.end.over)
      await pause(Math.min(own.start.atMs - previous.start.atMs + 2, staggerMs), signal);
    own.start.pass();
  }

  /** Waits for the moment at which the reply is due, and lets through what came after it. */
  async end(step: Step, signal: AbortSignal): Promise<void> {
    await this.due(step, signal);
    this.#moments.get(step)?.end.pass();
  }

  /** Waits for all that happened while this call was open. */
  async due(step: Step, signal: AbortSignal): Promise<void> {
    const own = this.#moments.get(step);
    if (!own) return;
    const during = [...this.#moments]
      .filter(([other]) => other !== step)
      // The calls that a kill cut off cannot end before it.
      .flatMap(([{ delivered }, { start, end }]) =>
        step.agentWas === 'killed' && !delivered?.complete ? [start] : [start, end],
      )
      .filter(({ atMs }) => atMs >= own.start.atMs && atMs < own.end.atMs);
    // An agent may act on a stream before its end, so what it did meanwhile cannot be waited for.
    const streamed = (step.delivered?.chunks?.length ?? 0) > 1;
    const firstByteMs = (streamed ? step.delivered?.chunks?.[0]?.[0] : undefined) ?? own.end.atMs;
    const due = during.filter(({ atMs }) => atMs < firstByteMs);
    await this.#after(due, own.start, signal);
    if (due.length > 0) await pause(2, signal);
  }

  /** Lets everything through from now on. */
  abandon(): void {
    for (const { start, end } of this.#moments.values()) for (const moment of [start, end]) moment.pass();
    this.#moments.clear();
  }

  async #after(moments: readonly Moment[], from: Moment, signal: AbortSignal): Promise<void> {
    const open = moments.filter(({ over }) => !over);
    if (open.length === 0) return;
    const spanMs = open.reduce((most, { atMs }) => Math.max(most, Math.abs(atMs - from.atMs)), 0);
    const came = await within(
      Promise.all(open.map(({ come }) => come)),
      Math.min(spanMs, 10_000) + patienceMs,
      signal,
    );
    if (!came && !signal.aborted) for (const moment of open) moment.pass();
  }
}
