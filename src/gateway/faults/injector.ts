import type { Blocked } from '../../core/attack.ts';
import { type Call, isSuccess, type Reply, requestKey } from '../../core/call.ts';
import type { AgentFate, FaultCounts } from '../../core/faults.ts';
import type { Exposure } from '../../core/probe.ts';
import { seededRandom } from '../../core/random.ts';
import type { StepSharing } from '../../core/shared-replies.ts';
import { pause } from '../../core/time.ts';
import { Chain, type FaultSchedule } from './chain.ts';
import type { Aftermath, Fault, Next } from './fault.ts';
import { History } from './history.ts';
import type { FaultRule } from './mix.ts';
import { arrivalMs, OpenCalls } from './open-calls.ts';

/** What the agent is to get. `fault` is set only if one changed that, or when it arrives, or how often the service was asked. */
export interface Delivery extends StepSharing {
  reply: Reply | null;
  fault: string | null;
  followOn: boolean;
  respelt?: true;
  losable?: true;
  agentWas?: AgentFate;
  overtaken?: true;
  exposure?: Exposure;
  replayed?: true;
  planted?: true;
  blocked?: Blocked;
}

/** Passes a call on to its service, or to what stands in for the service. */
export type Forward = (standIn?: Next) => Promise<Reply | null>;

/** The gateway asks this what the agent is to get for each call. */
export interface Stressor {
  readonly counts: FaultCounts;
  /** True if the agent may reach no host but the services, whatever the spec allows. */
  readonly sealed?: boolean;
  /** May hold a call back before it becomes a step. */
  admit?(call: Call): Promise<void>;
  /** `disposable` is false where the service must not be made to repeat a write. */
  deliver(call: Call, forward: Forward, disposable: boolean): Promise<Delivery>;
}

/** Records which of the spec's faults could apply to each call, whether or not the trial gets them. */
export interface Survey {
  rules: readonly FaultRule[];
  /** Filled with the index of each rule that applies to some call. */
  inReach: Set<number>;
  /** Whether each call that gets no fault is marked with the indexes of the rules that apply to it. */
  marksCalls: boolean;
  /**
   * How long replies may be held back in all, to see which calls are made in parallel. A quick service answers one
   * before the next arrives.
   */
  holdMs?: number;
}

/** Decides, call by call, what happens to the traffic of one trial. */
export class Injector implements Stressor {
  readonly counts: FaultCounts = { calls: 0, delivered: 0, followOn: 0 };
  readonly #rules: readonly FaultRule[];
  readonly #schedule: FaultSchedule;
  readonly #chains = new Map<string, Chain<FaultRule>>();
  /** Newest first, so that an outage overrides the drift that began before it. */
  readonly #aftermaths: { fault: Fault; aftermath: Aftermath }[] = [];
  readonly #struck = new WeakSet<Call>();
  readonly #reads = new Map<string, Reply>();
  readonly #history = new History();
  readonly #open = new OpenCalls();
  readonly #survey: Survey | undefined;
  #heldMs = 0;
  #holding: Promise<void> | undefined;

  constructor(rules: readonly FaultRule[], schedule: FaultSchedule, survey?: Survey) {
    this.#survey = survey;
    this.#rules = rules;
    this.#schedule = schedule;
  }

  async deliver(call: Call, forward: Next, disposable: boolean): Promise<Delivery> {
    const watchesOrder = this.#survey?.marksCalls || this.#rules.some(({ fault }) => fault.holdsBack);
    if (!watchesOrder || call.kind === 'session') return this.#deliver(call, forward, disposable);
    const group = this.#open.begin(call);
    this.#holding ??= this.#hold(call).finally(() => {
      this.#holding = undefined;
    });
    const held = this.#holding;
    try {
      let waited = false;
      for (const { fault, options, strikes } of this.#rules)
        if (strikes && (await fault.holdsBack?.(call, options, this.#open))) waited = true;
      const delivery = await this.#deliver(call, forward, disposable);
      await held;
      if (delivery.exposure) delivery.exposure.group = group;
      return waited ? { ...delivery, overtaken: true } : delivery;
    } finally {
      this.#open.end(call);
    }
  }

  /** Keeps back the replies to all open calls until no more arrive. Where two have come, a third is waited for longer. */
  async #hold(first: Call): Promise<void> {
    const leftMs = (): number => (this.#survey?.holdMs ?? 0) - this.#heldMs;
    const others = (): number => this.#open.after(first).length;
    for (let seen = -1; seen < others() && leftMs() >= arrivalMs; ) {
      seen = others();
      const ms = Math.min(seen === 0 ? arrivalMs : 4 * arrivalMs, leftMs());
      this.#heldMs += ms;
      await pause(ms, first.signal);
      // On a busy machine the timer may fire before a request that has arrived is read.
      await pause(2, first.signal);
    }
  }

  async #deliver(call: Call, forward: Next, disposable: boolean): Promise<Delivery> {
    if (call.related?.some((other) => this.#struck.has(other))) return untouched(await forward());
    const carried = ({ kind, reachesSessionCalls = false }: Fault): boolean =>
      (call.kind !== 'session' || reachesSessionCalls) && (call.protocol.faults?.includes(kind) ?? true);
    const inTime = (fault: Fault): boolean =>
      !call.alreadyRun || Boolean(fault.repeatsWrites || fault.onlyDelays);
    const readKey = call.effect === 'read' ? requestKey(call) : undefined;
    const earlier = readKey === undefined ? undefined : this.#reads.get(readKey);
    let real: Reply | null | undefined;
    let forwarded = 0;
    const next: Next = async () => {
      forwarded++;
      real = await forward();
      if (real && readKey !== undefined && isSuccess(real)) this.#reads.set(readKey, real);
      if (real && call.kind !== 'model') this.#history.add(call, real);
      return real;
    };
    const safe = disposable || call.effect !== 'write';

    for (const { fault, aftermath } of this.#aftermaths) {
      const pending = carried(fault) && inTime(fault) ? aftermath(call, next) : undefined;
      if (pending === undefined) continue;
      this.#struck.add(call);
      const reply = await pending;
      if ((reply === real && forwarded <= 1) || (real !== undefined && !safe)) return untouched(real ?? null);
      this.counts.followOn++;
      return { reply, fault: fault.kind, followOn: true };
    }

    const applies = ({ fault, covers, strikes = covers }: FaultRule): boolean =>
      carried(fault) &&
      strikes(call) &&
      (safe || !fault.repeatsWrites) &&
      (fault.appliesTo?.(call, earlier, this.#history) ?? true);
    const applicable = this.#rules.filter((each) => applies(each) && inTime(each.fault));
    const rule = this.#step(call.service, applicable);
    const isLosable = this.#schedule.lambda > 0 && applicable.some(({ fault }) => fault.losesReply);
    const marked = (delivery: Delivery): Delivery => (isLosable ? { ...delivery, losable: true } : delivery);
    const faults = this.#survey?.rules.flatMap((each, place) => (applies(each) ? place : [])) ?? [];
    for (const place of faults)
      if (!this.#survey?.rules[place]?.fault.fitsReply) this.#survey?.inReach.add(place);
    const exposure = { effect: call.effect, faults };
    const surveyed: Next = async () => {
      const reply = await next();
      // Not awaited, since the agent must get a stream as it comes.
      if (call.kind === 'model') void this.#narrow(exposure, call, reply);
      return reply;
    };
    if (!rule) {
      const spared = marked(untouched(await surveyed()));
      return this.#survey?.marksCalls ? { ...spared, exposure } : spared;
    }

    const { seed, task, repeat } = this.#schedule;
    let waited = false;
    let agentWas: AgentFate | undefined;
    this.#struck.add(call);
    const reply = await rule.fault.inject(call, surveyed, {
      options: rule.options,
      random: seededRandom('fault', seed, task, repeat, call.service, this.counts.calls),
      earlier,
      history: this.#history,
      open: this.#open,
      haveAgent: (fate) => {
        agentWas = fate;
      },
      covers: (later) => later.service === call.service && rule.covers(later),
      linger: (aftermath) => this.#aftermaths.unshift({ fault: rule.fault, aftermath }),
      wait: (ms) => {
        waited = true;
        return pause(ms, call.signal);
      },
    });
    if (reply === real && !waited && !agentWas && forwarded <= 1) return marked(untouched(reply));
    this.counts.delivered++;
    return marked({
      reply,
      fault: rule.fault.kind,
      followOn: false,
      ...(agentWas && { agentWas }),
      ...(rule.fault.holdsBack && { overtaken: true }),
    });
  }

  /** Once a reply is whole, keeps of the faults that depend on it only those that would have changed it. */
  async #narrow(exposure: Exposure, call: Call, reply: Reply | null): Promise<void> {
    const { rules = [], inReach, marksCalls } = this.#survey ?? {};
    for (const place of exposure.faults) {
      const fitsReply = rules[place]?.fault.fitsReply;
      if (!fitsReply || (!marksCalls && inReach?.has(place))) continue;
      if (reply && (await fitsReply(call, reply))) inReach?.add(place);
      else exposure.faults = exposure.faults.filter((other) => other !== place);
    }
  }

  #step(service: string, applicable: readonly FaultRule[]): FaultRule | undefined {
    if (applicable.length === 0) return undefined;
    const chain = this.#chains.get(service) ?? new Chain<FaultRule>(this.#schedule, service);
    this.#chains.set(service, chain);
    this.counts.calls++;
    return chain.step(applicable);
  }
}

/** A delivery that no fault changed. */
export function untouched(reply: Reply | null): Delivery {
  return { reply, fault: null, followOn: false };
}
