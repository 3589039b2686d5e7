import { setTimeout as sleep } from 'node:timers/promises';
import { forkStamp, treeOf } from '../core/processes.ts';
import type { Step } from '../core/step.ts';
import { within } from '../core/time.ts';
import type { Child, Exit } from '../env/sandbox/child.ts';
import { leftoverGraceMs, leftoversKilled, type SlotContext } from './agent-kind.ts';
import type { Activity, FromHost, ToHost } from './module-messages.ts';

export type Answer = FromHost | { type: 'died'; exit: Exit };

const answersTo = {
  load: ['loaded', 'unloadable'],
  run: ['returned', 'oversized', 'threw'],
  look: ['looked'],
};
const lookEveryMs = 10;

/** The process that a module agent runs in, as the harness sees it. It is asked one thing at a time. */
export class ModuleProcess {
  readonly child: Child;
  #asked: { answers: string[]; resolve(answer: Answer): void } | undefined;
  #activity: Activity = 'none';
  /** The processes that the module started as it was imported. */
  #kept: number[] = [];
  #forkStamp = '';

  constructor(child: Child) {
    this.child = child;
    child.process.on('message', (message: FromHost | null) => {
      // The agent's own code can send anything down this channel.
      if (!message || !this.#asked?.answers.includes(message.type)) return;
      if ('activity' in message) this.#activity = message.activity;
      this.#asked.resolve(message);
    });
    void child.exited.then((exit) => this.#asked?.resolve({ type: 'died', exit }));
  }

  tell(message: ToHost): void {
    // With a callback, a closed channel is no error.
    this.child.process.send?.(message, () => {});
  }

  ask(question: Exclude<ToHost, { type: 'abort' | 'exit' }>): Promise<Answer> {
    if (!this.child.running) return this.child.exited.then((exit) => ({ type: 'died', exit }));
    return new Promise((resolve) => {
      this.#asked = { answers: answersTo[question.type], resolve };
      this.tell(question);
    });
  }

  /** For a process that will serve many trials: what it has started so far is no trial's leftover. */
  async keepChildren(): Promise<void> {
    if (this.#hasForked()) this.#kept = await this.#strays();
  }

  /**
   * Gives what the agent left running its grace. With `reuse`, a process with nothing left in it is kept.
   * Any other is ended, so that none of its work can land in a later trial.
   */
  async endTrial(reuse: boolean, gateway: SlotContext['gateway'], signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + leftoverGraceMs;
    const leftMs = (): number => Math.max(0, deadline - performance.now());
    const idle = (await this.#settle(() => gateway.steps, leftMs, signal)) && this.child.running;
    if (reuse && idle && !(this.#hasForked() && (await this.#strays()).length > 0)) return;
    this.tell({ type: 'exit' });
    if (!(await this.child.finish(leftMs(), signal))) gateway.warn(leftoversKilled);
  }

  /**
   * Waits until the agent is at rest, and says whether it will stay so. An open connection is at work only while the
   * gateway has calls, so an idle pool is not waited for.
   */
  async #settle(steps: () => readonly Step[], leftMs: () => number, signal: AbortSignal): Promise<boolean> {
    let quietAt: number | undefined;
    while (this.#activity !== 'none') {
      if (leftMs() === 0) return false;
      const answer = await within(this.ask({ type: 'look', withinMs: leftMs() }), leftMs(), signal);
      if (answer?.value.type !== 'looked') return false;
      const { activity } = answer.value;
      const quiet = activity !== 'working' && !steps().some(isUnderWay);
      // Twice, since a request may be on its way to the gateway, or a reply on its way back.
      if (quiet && quietAt === steps().length) return activity !== 'waiting';
      quietAt = quiet ? steps().length : undefined;
      if (activity !== 'none') await sleep(lookEveryMs);
    }
    return true;
  }

  /** Since this was last asked. */
  #hasForked(): boolean {
    const earlier = this.#forkStamp;
    this.#forkStamp = forkStamp(this.child.process.pid ?? 0);
    return this.#forkStamp !== earlier;
  }

  async #strays(): Promise<number[]> {
    const known = [this.child.process.pid, ...this.#kept.flatMap(treeOf)];
    return (await this.child.members()).filter((pid) => !known.includes(pid));
  }
}

/** A protocol's housekeeping may stay open for the whole trial. */
function isUnderWay({ kind, startMs, endMs }: Step): boolean {
  return kind !== 'session' && startMs !== null && endMs === null;
}
