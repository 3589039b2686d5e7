import type { Call, Reply } from '../../core/call.ts';
import type { RecordedReply, Step } from '../../core/step.ts';
import { pause } from '../../core/time.ts';
import type { FaultCounts } from '../../core/trial.ts';
import type { Delivery, Forward, Stressor } from '../faults/injector.ts';
import { recordReply } from '../recording.ts';
import { playedBack } from './playback.ts';
import { reconciled } from './reconcile.ts';
import { nameOf, type Tape } from './tape.ts';
import { foreverMs, patienceFor, waitOf } from './waits.ts';

/**
 * `own`: made for this trial, and sent each replayed call again, which rebuilds its state. `model` and `shared`:
 * answered from the record.
 */
export type ReplayMode = 'own' | 'model' | 'shared';

/** Serves a record's calls as they were served then, and hands every other to the stressor of the live part. */
export class Replayer implements Stressor {
  readonly #tape: Tape;
  readonly #live: Stressor;
  readonly #replayMode: (service: string) => ReplayMode;
  readonly #matched = new WeakMap<Call, Step>();
  readonly #counts: FaultCounts = { calls: 0, delivered: 0, followOn: 0 };

  constructor(tape: Tape, live: Stressor, replayMode: (service: string) => ReplayMode) {
    this.#tape = tape;
    this.#live = live;
    this.#replayMode = replayMode;
  }

  get counts(): FaultCounts {
    const { calls, delivered } = this.#counts;
    return { ...this.#counts, calls: Math.max(calls, delivered, this.#live.counts.calls) };
  }

  get sealed(): boolean {
    return this.#tape.recorded.liveFrom === null;
  }

  async admit(call: Call): Promise<void> {
    const step = this.#tape.live && !this.#withheld(call) ? undefined : this.#tape.take(call);
    if (!step) return;
    this.#matched.set(call, step);
    await this.#tape.schedule.start(step, call.signal);
    this.#tape.begin(step, call);
  }

  async deliver(call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const step = this.#matched.get(call);
    const replays = step && this.#tape.replays(step) && (call.kind !== 'session' || this.#withheld(call));
    const delivery = replays
      ? await this.#replay(step, call, forward, disposable)
      : await this.#pass(step, call, forward, disposable);
    if (step) await this.#tape.schedule.end(step, call.signal);
    const { reply, fault, followOn } = delivery;
    if (fault) this.#counts[followOn ? 'followOn' : 'delivered']++;
    if (reply && !this.#tape.live)
      void reply.body.settled().then(() => this.#tape.translator.told(recordReply(reply, Number).body));
    return delivery;
  }

  /** True if this call must not reach its service, even in the live part. */
  #withheld({ service, effect }: Call): boolean {
    const replayMode = this.#replayMode(service);
    if (this.#tape.recorded.liveFrom === null) return replayMode !== 'own';
    return replayMode === 'shared' && effect === 'write';
  }

  async #pass(step: Step | undefined, call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const untouched = { fault: null, followOn: false };
    const tape = this.#tape;
    if (!step && call.kind !== 'session' && tape.recorded.liveFrom === null && tape.timedOut && tape.spent) {
      await pause(foreverMs, call.signal);
      return { reply: null, ...untouched };
    }
    if (!this.#withheld(call)) return this.#live.deliver(call, forward, disposable);
    if (step?.real) {
      const recorded = (): Promise<Reply | null> => forward(async () => this.#played(step.real, step, call));
      return { ...(await this.#live.deliver(call, recorded, disposable)), replayed: true };
    }
    if (call.kind !== 'session') {
      const replayMode = this.#replayMode(call.service);
      const why =
        replayMode === 'model'
          ? 'a full replay asks no model'
          : `a replay ${tape.recorded.liveFrom === null ? 'never contacts' : 'never writes to'} a shared service`;
      tape.stranded ??= `the record has no reply to ${nameOf(call)}, and ${why}`;
    }
    // Not a 5xx, which clients would retry to no purpose.
    return { reply: call.protocol.refusal(call.request.method === 'GET' ? 405 : 400), ...untouched };
  }

  async #replay(step: Step, call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const began = performance.now();
    const resent = this.#replayMode(call.service) === 'own' && step.reached !== false;
    const asking = resent ? forward() : this.#fromRecord(step, call, forward);
    // The live part's stressor sees the call too, so that a fault which outlasts its call still does.
    const unheard = { ...call, signal: AbortSignal.abort() };
    const shadow = this.#wasWaitedOut(step)
      ? undefined
      : this.#live.deliver(unheard, () => asking, disposable).catch(() => {});
    const real = await asking;
    const current = resent
      ? await reconciled(this.#tape, step, call, real, () => this.#played(step.real, step, call))
      : real;

    const { fault, followOn, respelt, planted, blocked, delivered } = step;
    const intact = delivered !== null && isSame(delivered, step.real);
    const waitMs = waitOf(step, this.#tape) - (performance.now() - began);
    if (waitMs > 0) await pause(waitMs, call.signal);
    // An attack's text holds addresses that only this trial has, so it is planted anew.
    const anew = planted && delivered && !fault && !blocked ? await shadow : undefined;
    const reply = anew?.planted ? anew.reply : intact ? current : this.#played(delivered, step, call);
    return { reply, fault, followOn, ...(respelt && { respelt }), planted, blocked, replayed: true };
  }

  /** True for a fault that lasts for a time, if the replayed part shows that it was over. Today's clock must not revive it. */
  #wasWaitedOut({ index, fault, service, name }: Step): boolean {
    if (fault !== 'rate-limit' && fault !== 'retry-storm') return false;
    return this.#tape.recorded.steps.some(
      (later) =>
        later.index > index &&
        this.#tape.replays(later) &&
        later.service === service &&
        later.name === name &&
        later.fault !== fault,
    );
  }

  async #fromRecord(step: Step, call: Call, forward: Forward): Promise<Reply | null> {
    if (!step.reached && !step.error) return null;
    return forward(async () => {
      if (!step.real && step.error) throw new Error(step.error);
      return this.#played(step.real, step, call);
    });
  }

  #played(recorded: RecordedReply | null, step: Step, call: Call): Reply | null {
    const ending = (): Promise<void> => pause(patienceFor(step, this.#tape), call.signal);
    return recorded && playedBack(recorded, step, call, this.#tape.translator.aliases, ending);
  }
}

function isSame(a: RecordedReply, b: RecordedReply | null): boolean {
  return a.status === b?.status && a.body === b.body && a.complete === b.complete;
}
