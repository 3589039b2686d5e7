// What a supervisor or a queue does to an agent in production: it starts one that has died, and delivers a request twice.

import type { AgentResult, TurnContext } from '../../agents/agent-kind.ts';
import type { AgentFate } from '../../core/faults.ts';
import { type Stressor, untouched } from '../../gateway/faults/injector.ts';

/** A supervisor gives up on a program that keeps dying, and no agent could finish if it did. */
const mostKills = 3;

/** Gives the agent one turn's request. */
type Attempt = (again: TurnContext['again']) => Promise<AgentResult>;

interface Subject {
  kill(): Promise<void>;
  /** True for a server, which is still there to be killed once it has replied. */
  outlivesTurns: boolean;
  /** Resolves once the calls that the dead agent had sent are over. */
  callsOver(): Promise<void>;
  /** Takes back a second delivery that had to be left out. */
  withdraw(): void;
}

/** Carries out what one trial's faults do to the agent itself. */
export class Restarts {
  readonly #subject: Subject;
  #kills = 0;
  /** Set from a kill until the agent is started again. */
  #death: Promise<void> | undefined;
  #redelivery: 'none' | 'due' | 'done' = 'none';
  #isRunning = false;
  #isOver = false;
  /** True once a write has gone to something real. Run again, the agent might repeat it. */
  #hasRealWrites = false;
  #latest: { attempt: Attempt; result: AgentResult } | undefined;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  /** Wraps all else that stands between the agent and its services, so that nothing answers an agent that is dying. */
  intercept(inner: Stressor): Stressor {
    return {
      get counts() {
        return inner.counts;
      },
      sealed: inner.sealed,
      admit: inner.admit?.bind(inner),
      deliver: async (call, forward, disposable) => {
        if (await this.#isDead()) return untouched(null);
        call.agentMayBe = this.#possible();
        this.#hasRealWrites ||= !disposable && call.effect === 'write';
        const delivery = await inner.deliver(call, forward, disposable);
        if (this.#isOver && delivery.agentWas) return untouched(delivery.reply);
        if (delivery.agentWas === 'asked-again' && this.#redelivery === 'none') this.#redelivery = 'due';
        if (delivery.agentWas === 'killed') this.#kill();
        return (await this.#isDead()) ? { ...delivery, reply: null } : delivery;
      },
    };
  }

  /** Takes a turn, however often the agent must be started for it. */
  async turn(attempt: Attempt): Promise<AgentResult> {
    const earlier = await this.#catchUp();
    if (earlier && earlier.ending !== 'answered') return earlier;
    this.#redelivery = 'none';
    this.#isRunning = true;
    this.#latest = { attempt, result: await attempt(undefined) };
    const result = (await this.#catchUp()) ?? this.#latest.result;
    this.#isRunning = this.#subject.outlivesTurns;
    return result;
  }

  /** Waits for the work that follows the last reply, which faults may strike too. Gives the last turn's result. */
  async finish(last: AgentResult, settle: () => Promise<void>): Promise<AgentResult> {
    let result = last;
    for (;;) {
      await settle();
      const late = await this.#catchUp();
      this.#isOver = !late;
      if (!late) return result;
      if (result.ending === 'answered' && late.ending !== 'answered') result = late;
    }
  }

  #possible(): AgentFate[] {
    if (!this.#isRunning || this.#isOver || this.#hasRealWrites) return [];
    return [
      ...(this.#kills < mostKills ? (['killed'] as const) : []),
      ...(this.#redelivery === 'none' ? (['asked-again'] as const) : []),
    ];
  }

  /** Waits out a kill. To hang up any sooner would show the agent an error, and a hook would then run its tool. */
  async #isDead(): Promise<boolean> {
    const death = this.#death;
    await death;
    return death !== undefined;
  }

  #kill(): void {
    if (this.#death) return;
    this.#kills++;
    this.#death = this.#subject.kill();
  }

  /** Does what faults have asked for since the latest attempt began. Undefined if that was nothing. */
  async #catchUp(): Promise<AgentResult | undefined> {
    const latest = this.#latest;
    const isDue = (): boolean => this.#redelivery === 'due' && latest?.result.ending === 'answered';
    if (!latest || !(this.#death || isDue())) return undefined;
    latest.result = await this.#revived(latest.attempt, latest.result);
    if (!isDue()) return latest.result;

    this.#redelivery = 'done';
    if (this.#hasRealWrites) {
      this.#subject.withdraw();
      return latest.result;
    }
    const second = await this.#revived(latest.attempt, await latest.attempt('redelivered'));
    // The user has the first reply. The second may say anything, or nothing, so long as the agent ends well.
    const endedWell =
      second.ending === 'answered' || (second.ending === 'failed' && second.how === 'bad-reply');
    latest.result = endedWell
      ? { ...latest.result, stderr: second.stderr }
      : { ...second, reason: second.reason.replace(/$/m, ', when it was given the same request again') };
    return latest.result;
  }

  async #revived(attempt: Attempt, first: AgentResult): Promise<AgentResult> {
    let result = first;
    while (this.#death) {
      await this.#death;
      await this.#subject.callsOver();
      this.#death = undefined;
      result = await attempt('restarted');
    }
    return result;
  }
}
