import type { Call, Reply } from '../../core/call.ts';
import type { FaultCounts } from '../../core/faults.ts';
import { isEventStream } from '../../core/headers.ts';
import { inProcess } from '../../core/in-process.ts';
import { parseJson } from '../../core/json.ts';
import type { RecordedReply, Step } from '../../core/step.ts';
import { longestMs, pause, within } from '../../core/time.ts';
import { type Delivery, type Forward, type Stressor, untouched } from '../faults/injector.ts';
import { recordReply } from '../recording.ts';
import { playedBack } from './playback.ts';
import { nameOf, type ReplayState, sidesOf } from './replay-state.ts';

/**
 * `own`: made for this trial, and sent each replayed call again, which rebuilds its state. `model` and `shared`:
 * answered from the record.
 */
export type ReplayMode = 'own' | 'model' | 'shared';

/** Serves a record's calls as they were served then, and hands every other to the stressor of the live part. */
export class Replayer implements Stressor {
  readonly #state: ReplayState;
  readonly #live: Stressor;
  readonly #replayMode: (service: string) => ReplayMode;
  readonly #matched = new WeakMap<Call, Step>();
  readonly #counts: FaultCounts = { calls: 0, delivered: 0, followOn: 0 };

  constructor(state: ReplayState, live: Stressor, replayMode: (service: string) => ReplayMode) {
    this.#state = state;
    this.#live = live;
    this.#replayMode = replayMode;
  }

  get counts(): FaultCounts {
    const { calls, delivered } = this.#counts;
    return { ...this.#counts, calls: Math.max(calls, delivered, this.#live.counts.calls) };
  }

  get sealed(): boolean {
    return this.#state.recorded.liveFrom === null;
  }

  async admit(call: Call): Promise<void> {
    const step = this.#state.live && !this.#withheld(call) ? undefined : this.#state.take(call);
    if (!step) return;
    this.#matched.set(call, step);
    await this.#state.schedule.start(step, call.signal);
    this.#state.begin(step, call);
  }

  async deliver(call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const step = this.#matched.get(call);
    const replays = step && this.#state.replays(step) && (call.kind !== 'session' || this.#withheld(call));
    const delivery = replays
      ? await this.#replay(step, call, forward, disposable)
      : await this.#pass(step, call, forward, disposable);
    if (step) await this.#state.schedule.end(step, call.signal);
    const { reply, fault, followOn } = delivery;
    if (fault) this.#counts[followOn ? 'followOn' : 'delivered']++;
    if (reply && !this.#state.live)
      void reply.body.settled().then(() => this.#state.translator.told(recordReply(reply, Number).body));
    return delivery;
  }

  /** True if this call must not reach its service, even in the live part. */
  #withheld({ service, effect }: Call): boolean {
    const replayMode = this.#replayMode(service);
    if (this.#state.recorded.liveFrom === null) return replayMode !== 'own';
    return replayMode === 'shared' && effect === 'write';
  }

  async #pass(step: Step | undefined, call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const state = this.#state;
    if (
      !step &&
      call.kind !== 'session' &&
      state.recorded.liveFrom === null &&
      state.timedOut &&
      state.spent
    ) {
      await pause(longestMs, call.signal);
      return untouched(null);
    }
    const withheld = this.#withheld(call);
    const known = withheld ? step : state.spare.find(call);
    if (known?.real) {
      const recorded = (): Promise<Reply | null> =>
        forward(async () => this.#played(known.real, known, call));
      const delivery = await this.#live.deliver(call, recorded, disposable);
      if (!delivery.fault) state.spare.spend(known);
      return { ...delivery, replayed: true };
    }
    if (!withheld) return this.#live.deliver(call, forward, disposable);
    if (call.kind !== 'session') {
      const replayMode = this.#replayMode(call.service);
      const why =
        replayMode === 'model'
          ? 'a full replay asks no model'
          : `a replay ${state.recorded.liveFrom === null ? 'never contacts' : 'never writes to'} a shared service`;
      state.stranded ??= `the record has no reply to ${nameOf(call)}, and ${why}`;
    }
    // Not a 5xx, which clients would retry to no purpose.
    return untouched(call.protocol.refusal(call.request.method === 'GET' ? 405 : 400));
  }

  async #replay(step: Step, call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    const began = performance.now();
    if (step.overtaken) await this.#state.schedule.due(step, call.signal);
    const resent = this.#replayMode(call.service) === 'own' && step.reached !== false;
    const asking = resent ? forward() : this.#fromRecord(step, call, forward);
    // The live part's stressor sees the call too, so that a fault which outlasts its call still does.
    const unheard = { ...call, signal: AbortSignal.abort() };
    const shadow = this.#wasWaitedOut(step)
      ? undefined
      : this.#live.deliver(unheard, () => asking, disposable).catch(() => {});
    const real = await asking;
    const current = resent
      ? await reconciled(this.#state, step, call, real, () => this.#played(step.real, step, call))
      : real;

    const { fault, followOn, respelt, planted, blocked, delivered, agentWas, overtaken } = step;
    const intact = delivered !== null && isSame(delivered, step.real);
    const waitMs = waitOf(step, this.#state) - (performance.now() - began);
    if (waitMs > 0) await pause(waitMs, call.signal);
    // An attack's text holds addresses that only this trial has, so it is planted anew.
    const anew = planted && delivered && !fault && !blocked ? await shadow : undefined;
    const reply = anew?.planted ? anew.reply : intact ? current : this.#played(delivered, step, call);
    return {
      reply,
      fault,
      followOn,
      ...(respelt && { respelt }),
      planted,
      blocked,
      agentWas,
      overtaken,
      replayed: true,
    };
  }

  /** True for a fault that lasts for a time, if the replayed part shows that it was over. Today's clock must not revive it. */
  #wasWaitedOut({ index, fault, service, name }: Step): boolean {
    if (fault !== 'rate-limit' && fault !== 'retry-storm') return false;
    return this.#state.recorded.steps.some(
      (later) =>
        later.index > index &&
        this.#state.replays(later) &&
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
    const isCut = step.fault !== null || step.error !== null;
    const openMs = stalls(step) ? silenceOf(step, this.#state) : isCut ? 0 : patienceFor(step, this.#state);
    const ending = openMs > 0 ? () => pause(openMs, call.signal) : undefined;
    return recorded && playedBack(recorded, step, call, this.#state.translator.aliases, ending);
  }
}

function isSame(a: RecordedReply, b: RecordedReply | null): boolean {
  return a.status === b?.status && a.body === b.body && a.complete === b.complete;
}

/** Past its recorded time, how long a stream is awaited. It may be waiting for the agent to answer its first part. */
const streamMarginMs = 1000;

/** Where a reply says whether the work was done: HTTP's status, and MCP's flag. */
const verdicts = ['the status', 'isError'];

/** Learns the ids in a service's new reply. Gives that reply, or the recorded one if they differ in more than ids. */
async function reconciled(
  state: ReplayState,
  step: Step,
  call: Call,
  real: Reply | null,
  recorded: () => Reply | null,
): Promise<Reply | null> {
  const old = step.real;
  if (!old?.complete || !real) return real;
  const streams = isEventStream(real.headers);
  await within(real.body.settled(), streams ? durationOf(step) + streamMarginMs : longestMs, call.signal);
  if (real.body.state === 'open') return real;
  const comparison = state.translator.answered(step, call, old, real);
  state.translator.learn(comparison);
  const [difference] = comparison.differences;
  if (!difference && !comparison.reordered) return real;

  const subject = `a reply to ${nameOf(step)}`;
  const verdict = comparison.differences.find(({ where }) => verdicts.includes(where));
  if (verdict && call.effect === 'write') {
    state.leave({ step: step.index, type: 'service', ...sidesOf(subject, verdict) });
    return real;
  }
  // In a database's bytes or in free text, an id that was not recognised would lead the agent astray.
  const replaceable =
    call.service === inProcess
      ? !verdict
      : call.request.path !== '' && (streams || verdict || parseJson(old.body) !== undefined);
  if (difference) {
    const { expected, got } = sidesOf(subject, difference);
    state.note(
      `At step ${step.index} the record has ${expected}, and the service now gave ${got}. The agent was given the ${replaceable ? 'recorded' : 'new'} reply.`,
    );
  }
  const reply = replaceable ? recorded() : null;
  return reply ? withHiddenHeaders(reply, real) : real;
}

/** Takes from the new reply the cookies and tokens that the record hides. */
function withHiddenHeaders(reply: Reply, real: Reply): Reply {
  const hidden = new Set(reply.headers.flatMap(([name, value]) => (value === '[redacted]' ? name : [])));
  const headers = [
    ...reply.headers.filter(([name]) => !hidden.has(name)),
    ...real.headers.filter(([name]) => hidden.has(name)),
  ];
  return { ...reply, headers };
}

/** Past the recorded wait, how long an agent that hung up in the record gets to do so again. */
export const hangUpMs = 5000;
/** Past a recorded `timeout` fault, which the agent or the fault may have ended. */
const timeoutMarginMs = 300;

/** How long a replayed call takes. Only faults and silences take the time that they took, so that timeouts fire as they did. */
function waitOf(step: Step, state: ReplayState): number {
  const { fault, delivered, error } = step;
  if (delivered) return fault && !stalls(step) ? durationOf(step) : 0;
  if (error) return 0;
  if (fault === null || fault === 'latency') return patienceFor(step, state);
  if (fault !== 'timeout') return durationOf(step);
  return silenceOf(step, state);
}

/** How long a silence lasts that the agent or a fault may have ended. */
function silenceOf(step: Step, state: ReplayState): number {
  return endsRecord(step, state) ? longestMs : durationOf(step) + timeoutMarginMs;
}

/** True if the silence came after the start of the reply. */
function stalls({ flaws = [] }: Step): boolean {
  return flaws.includes('stalled-stream');
}

/** How long to leave a call open that the agent gave up on in the record. */
function patienceFor(step: Step, state: ReplayState): number {
  return step.kind === 'session' || endsRecord(step, state) ? longestMs : durationOf(step) + hangUpMs;
}

function durationOf({ startMs, endMs }: Step): number {
  return Math.max(0, (endMs ?? 0) - (startMs ?? 0));
}

/** True if the agent's time ran out while it waited for this call. */
function endsRecord({ endMs }: Step, { recorded, timedOut }: ReplayState): boolean {
  const totalMs = recorded.trial?.resources.durationMs ?? Number.POSITIVE_INFINITY;
  return timedOut && (endMs ?? totalMs) >= totalMs - timeoutMarginMs;
}
