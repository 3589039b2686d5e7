import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Call, Exchange, HttpRequest, Protocol, Reply } from '../core/call.ts';
import type { StepChange } from '../core/change.ts';
import { messageOf } from '../core/errors.ts';
import type { Message, ToolCall } from '../core/model.ts';
import type { Endpoint } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import { pause, within } from '../core/time.ts';
import { Spool } from '../record/spool.ts';
import type { Forward, Stressor } from './faults/injector.ts';
import { AbortPool, Forwarding } from './forwarding.ts';
import type { Meter } from './meter.ts';
import { recordRequest } from './recording.ts';
import { ReplyRecorder } from './reply-recorder.ts';
import type { SnapshotScope, Snapshots } from './snapshots.ts';
import { type NewResult, StepLog } from './step-log.ts';

/** How long a service gets, once the agent is gone, to finish what it was asked. Checks then see a settled state. */
const drainMs = 5000;
/** A write gets longer: as long as the agent had, up to this. */
const longestWriteMs = 30_000;
const pollMs = 100;
/** Turns of the event loop: enough to accept a connection and read its request, and a limit for a flood of them. */
const arrivalTurns = { quiet: 4, most: 400 };

/** How long a model's stream gets to close, once the agent has answered a tool call in it. */
const closingMs = 2000;

/** A call to a model, as the agent made it. */
export interface PromptCall {
  request: HttpRequest;
  protocol: Protocol;
  messages: readonly Message[];
}

/** Changes the tool results in prompts. */
export interface ResultRewriter {
  canTake(result: Message, call: PromptCall): boolean;
  /** Makes a step of each result that is `unseen`, and gives the request that the model is to get. */
  rewrite(call: PromptCall, results: readonly NewResult[]): Promise<HttpRequest>;
}

/** Every call of one trial: passed through the faults to its service, and recorded. */
export class Traffic {
  /** What went wrong on our side, such as a plugin that threw. Any entry makes the trial errored. */
  readonly mishaps: string[] = [];
  /** Once closed: the writes that their services had not finished. The state that checks read may lack them. */
  readonly unfinishedWrites: Step[] = [];
  /** Told of each call as it becomes a step, before any fault. */
  onCall: ((call: Call, step: Step) => void) | undefined;
  /** For the tools that are seen only in prompts. Without one they are recorded, and meet no fault. */
  rewriter: ResultRewriter | undefined;
  readonly #stressor: Stressor;
  readonly #meter: Meter;
  readonly #snapshots: Snapshots;
  readonly #watch: ((step: Step) => unknown) | undefined;
  readonly #log = new StepLog((step) => this.track(this.#watched(step).then(() => this.#setAside(step))));
  readonly #exchanges = new Set<Exchange>();
  /** Those exchanges that are a protocol's housekeeping, which may stay open for the whole trial. */
  readonly #sessions = new WeakSet<Exchange>();
  readonly #work = new Set<Promise<void>>();
  readonly #forwardings = new Set<Forwarding>();
  /** The writes to each endpoint that may go on with one after it has answered. */
  readonly #answered = new Map<Endpoint, Map<Call, Step>>();
  readonly #replies: ReplyRecorder;
  readonly #aborts = new AbortPool();
  readonly #spool = new Spool();
  #taken = 0;
  #origin = performance.now();

  /** `watch` is told of each step as it ends. */
  constructor(stressor: Stressor, meter: Meter, snapshots: Snapshots, watch?: (step: Step) => unknown) {
    this.#stressor = stressor;
    this.#meter = meter;
    this.#replies = new ReplyRecorder(this.#log, meter, this.#now);
    this.#snapshots = snapshots;
    this.#watch = watch;
  }

  get sealed(): boolean {
    return this.#stressor.sealed === true;
  }

  /** Sets the trial's clock to zero. */
  restartClock(): void {
    this.#origin = performance.now();
  }

  take(service: string, endpoint: Endpoint, exchange: Exchange): Promise<void> {
    this.#taken++;
    this.#exchanges.add(exchange);
    const done = (): void => {
      this.#exchanges.delete(exchange);
      this.#work.delete(work);
    };
    const work = this.#pass(service, endpoint, exchange).then(done, (error: unknown) => {
      exchange.hangUp();
      this.mishaps.push(`the gateway could not handle a call to "${service}": ${messageOf(error)}`);
      done();
    });
    this.#work.add(work);
    return work;
  }

  /** Records something that reached no service, such as a connection that was refused. */
  note(what: Pick<Step, 'service' | 'name' | 'result'>): void {
    const now = this.#now();
    const step = this.#log.open([], { kind: 'session', arguments: null, startMs: now, endMs: now, ...what });
    void this.track(this.#watched(step));
  }

  get steps(): Step[] {
    return this.#log.steps;
  }

  /** Records a message between the user and the agent, with what the agent has changed since its last call. */
  async say(message: Pick<Step, 'kind' | 'name' | 'arguments'> & Partial<Step>): Promise<void> {
    const direct = await this.#changes('exposed');
    const now = this.#now();
    const step = this.#log.open([], { service: null, startMs: now, endMs: now, ...message });
    this.#log.changedBetween(direct);
    await this.#watched(step);
  }

  /** Marks the start of work that becomes a step only once it is done, and gives the time. Earlier changes are not its own. */
  async beginAlone(isOnlyTool: boolean): Promise<number> {
    const direct = await this.#changes(isOnlyTool && this.#isAlone() ? 'exposed' : 'none');
    this.#log.changedBetween(direct);
    return this.#now();
  }

  /** Records that these steps were all one call of a tool inside the agent. */
  carriedOut(tool: Omit<ToolCall, 'id'>, steps: readonly Step[]): void {
    this.#log.carriedOut(tool, steps);
  }

  /** Records changes that no call made and no snapshot saw. */
  changedDirectly(changes: readonly StepChange[]): void {
    this.#log.changedBetween(changes);
  }

  /** An agent's exit can be seen before a request that it sent without waiting, which is then still in a socket. */
  awaitArrivals(): Promise<void> {
    return new Promise((resolve) => {
      let [turn, quiet, taken] = [0, 0, this.#taken];
      const look = (): void => {
        quiet = this.#taken === taken ? quiet + 1 : 0;
        taken = this.#taken;
        if (quiet < arrivalTurns.quiet && ++turn < arrivalTurns.most) setImmediate(look);
        else resolve();
      };
      setImmediate(look);
    });
  }

  /** For an agent that has been killed: lets the services finish what it had asked, as they would before it was back. */
  async awaitDeadCalls(signal: AbortSignal): Promise<void> {
    await this.awaitArrivals();
    for (const exchange of this.#exchanges) exchange.hangUp();
    await within(this.#idle(), drainMs, signal);
  }

  /** Ends the calls still open, and gives the steps. */
  async close(agentTimeoutMs: number, signal: AbortSignal): Promise<Step[]> {
    const deadline = performance.now() + Math.max(drainMs, Math.min(agentTimeoutMs, longestWriteMs));
    for (const exchange of this.#exchanges) exchange.hangUp();
    if (this.#work.size > 0) await within(this.#idle(), drainMs, signal);
    const writing = (): Forwarding[] => [...this.#forwardings].filter(({ isWriting }) => isWriting);
    const moreMs = Math.min(agentTimeoutMs, longestWriteMs) - drainMs;
    if (moreMs > 0 && writing().length > 0) await within(this.#idle(), moreMs, signal);
    this.unfinishedWrites.push(...writing().map(({ step }) => step));
    if (this.#answered.size > 0) this.unfinishedWrites.push(...(await this.#stillWorking(deadline, signal)));
    this.#aborts.abortAll();
    this.#log.close();
    this.#log.changedBetween(await this.#changes('all'));
    if (this.#work.size > 0 && !(await within(this.#idle(), drainMs)))
      this.mishaps.push('a plugin or script never finished with a call');
    return this.#log.steps;
  }

  /** Waits for the writes that go on after their replies, and gives those that the deadline finds unfinished. */
  async #stillWorking(deadline: number, signal: AbortSignal): Promise<Step[]> {
    for (;;) {
      const asked = [...this.#answered].map(async ([endpoint, steps]) =>
        ((await endpoint.unfinished?.()) ?? []).flatMap((call) => steps.get(call) ?? []),
      );
      const left = (await Promise.all(asked)).flat();
      if (left.length === 0 || signal.aborted || performance.now() > deadline) return left;
      await pause(pollMs, signal);
    }
  }

  async #pass(service: string, endpoint: Endpoint, exchange: Exchange): Promise<void> {
    const { signal, begunAtMs, toolCall } = exchange;
    const protocol = endpoint.protocolFor(exchange.request);
    const sent = protocol.read(exchange.request);
    const messages = sent.prompt?.messages ?? [];
    const request = messages.some(({ role }) => role === 'tool')
      ? await this.#withResults({ request: exchange.request, protocol, messages })
      : exchange.request;
    const alreadyRun = begunAtMs !== undefined;
    const recorded = recordRequest(request);
    if (!this.#meter.carry(recorded.body.length)) return exchange.hangUp();
    const {
      kind,
      name,
      effect,
      arguments: given,
      commits,
      operations,
      continues,
      prompt,
      poll,
      keepsNothing,
    } = request === exchange.request ? sent : protocol.read(request);
    // How often an agent polls depends on the model's speed. A tool seen in a prompt made no call to us.
    if (kind !== 'session' && !poll && !toolCall && !this.#meter.admit()) return exchange.hangUp();
    const nth: Call['nth'] = (fits) => this.#log.nth(step, fits);
    const call: Call = {
      kind,
      name,
      effect,
      arguments: given,
      commits,
      continues,
      prompt,
      service,
      request,
      protocol,
      nth,
      alreadyRun,
      signal,
    };
    if (kind === 'session') this.#sessions.add(exchange);
    if (this.#stressor.admit) await this.#stressor.admit(call);
    // What changed since the last step is the agent's own doing, unless another call is still under way.
    const direct = await this.#changes(!alreadyRun && this.#isAlone(exchange) ? 'exposed' : 'none');
    const startMs = begunAtMs ?? this.#now();
    const step = this.#log.open(direct, {
      service,
      kind,
      name,
      arguments: given,
      prompt,
      startMs,
      request: recorded,
    });
    if (kind === 'tool' && (effect === 'read' || keepsNothing)) step.readOnly = true;
    if (toolCall) step.toolCall = toolCall;
    if (commits) step.commits = commits;
    if (operations) step.operations = operations;
    if (poll) step.poll = poll;
    if (endpoint.unfinished && effect === 'write')
      this.#answered.set(endpoint, (this.#answered.get(endpoint) ?? new Map()).set(call, step));
    this.onCall?.(call, step);

    const cancel = this.#aborts.take();
    const forwarding = new Forwarding(call, exchange, endpoint, step, cancel);
    this.#forwardings.add(forwarding);
    let streaming = false;
    const forward: Forward = async (standIn) => {
      const real = await forwarding.send(standIn);
      streaming = real?.body.state === 'open' && (effect === 'write' || protocol.finished !== undefined);
      // Before the agent hears back, so that nothing it does next is put down to this step.
      if (kind === 'tool') step.changes = (await this.#changes('all')).concat(step.changes ?? []);
      return real;
    };
    const { reply, ...stress } = await this.#stressor.deliver(call, forward, endpoint.disposable);
    Object.assign(step, stress);

    const delivered = signal.aborted ? null : reply;
    await exchange.respond(delivered && (protocol.onWire?.(delivered) ?? delivered));
    step.endMs = this.#now();
    if (forwarding.isWriting) await forwarding.written();
    // A tool that reports its progress does its work after its reply has begun.
    if (streaming && kind === 'tool') {
      const late = await this.#changes('all');
      step.changes = (step.changes ?? []).concat(late);
    }
    forwarding.end();
    this.#forwardings.delete(forwarding);
    this.#aborts.release(cancel);

    this.#replies.record(step, call, endpoint, forwarding.real, delivered);
    if (this.#watch) await this.#watched(step);
    this.#setAside(step, call, [forwarding.real, delivered]);
  }

  /** Faults and models remember calls and replies for the rest of the trial, so those go to disk with their step. */
  #setAside(step: Step, call?: Call, replies: readonly (Reply | null)[] = []): void {
    const spool = this.#spool;
    try {
      if (!spool.add(step) || !call) return;
      spool.move(call, ['arguments', 'prompt']);
      spool.move(call.request, ['body']);
      for (const reply of replies) if (reply) spool.moveBody(reply.body);
    } catch (error) {
      this.mishaps.push(`could not write step ${step.index} to the temporary folder: ${messageOf(error)}`);
    }
  }

  /** Makes steps of the tools whose results are new in a prompt, and gives the request that the model is to get. */
  async #withResults(asked: PromptCall): Promise<HttpRequest> {
    const latest = asked.messages.findLast(({ role }) => role === 'tool');
    const named = latest?.toolCallId || latest?.name;
    // An agent may act on a stream's last event before the stream closes, and only then are its tool calls noted.
    const closing = [...this.#forwardings].flatMap(({ step, real }) =>
      step.kind === 'model' && named && real?.body.bytes().includes(named) ? real.body.settled() : [],
    );
    if (closing.length > 0) await within(Promise.all(closing), closingMs).then(() => nextTurn());
    const { rewriter } = this;
    const results = this.#log.settle(
      asked.messages,
      this.#now(),
      (result) => rewriter?.canTake(result, asked) ?? false,
    );
    return rewriter?.rewrite(asked, results) ?? asked.request;
  }

  #isAlone(exchange?: Exchange): boolean {
    for (const other of this.#exchanges) if (other !== exchange && !this.#sessions.has(other)) return false;
    return true;
  }

  #changes(which: SnapshotScope): StepChange[] | Promise<StepChange[]> {
    const taken = this.#snapshots.take(which);
    if (Array.isArray(taken)) return taken;
    return taken.catch((error: unknown) => {
      this.mishaps.push(messageOf(error));
      return [];
    });
  }

  async #watched(step: Step): Promise<void> {
    try {
      await this.#watch?.(step);
    } catch (error) {
      this.mishaps.push(`a plugin's onStep threw: ${messageOf(error)}`);
    }
  }

  /** Keeps the trial open until the work is done. */
  track(work: Promise<void>): Promise<void> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }

  async #idle(): Promise<void> {
    while (this.#work.size > 0) await Promise.all(this.#work);
  }

  #now = (at = performance.now()): number => Math.round((at - this.#origin) * 10) / 10;
}
