import type { Socket } from 'node:net';
import type { Call, Exchange, Reply } from '../../core/call.ts';
import type { Diagnostic } from '../../core/diagnostic.ts';
import { type FromHook, inProcess } from '../../core/in-process.ts';
import type { Endpoint } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { raisedReply, resultReply, toolProtocol, toolRequest, verdictOf } from '../protocols/tool.ts';
import { likeness } from '../step-log.ts';
import type { Traffic } from '../traffic.ts';
import { HookConnection } from './hook-connection.ts';

export interface ToolPolicy {
  /** Whether the trial has a service that a tool could call. */
  hasServices: boolean;
  /** The tools that are known to call none. */
  selfContained: readonly string[];
  /** Whether a fault or a pin asks for this very tool, and not for the calls that it makes. */
  isTargeted(name: string): boolean;
  /** Whether a fault may make the agent repeat a tool. It is `selfContained` if it is known to call no service. */
  mayRepeat(selfContained: boolean): boolean;
}

type Announcement = Extract<FromHook, { type: 'call' }>;

interface SeenCall {
  call: Call;
  step: Step;
}

/** One call of a hooked tool. */
interface ToolRun extends Announcement {
  connection: HookConnection;
  /** Set once it is a step. */
  seen?: SeenCall;
  /** The calls that reached the gateway while it ran, and that it is taken to have made. */
  inner: SeenCall[];
}

/** A broken hook must not fill the record. */
const mostDiagnostics = 20;

/**
 * Makes steps of one trial's calls to tools inside the agent.
 *
 * A tool that calls a service meets its faults there, inside its own retries, and those calls are its steps. Only
 * running a tool shows whether it calls one. So a tool that might runs before a fault is drawn, until that is known.
 */
export class HookedTools {
  /** One for each framework that its hook did not fit. */
  readonly diagnostics: Diagnostic[] = [];
  readonly #traffic: Traffic;
  readonly #policy: ToolPolicy;
  readonly #running = new Set<ToolRun>();
  readonly #taking = new Map<Call['request'], ToolRun>();
  /** By a tool's name: whether every call of it so far has left the gateway alone. */
  readonly #selfContained: Map<string, boolean>;

  constructor(traffic: Traffic, policy: ToolPolicy) {
    this.#traffic = traffic;
    this.#policy = policy;
    this.#selfContained = new Map(policy.selfContained.map((name) => [name, true]));
    traffic.onCall = (call, step) => this.#place({ call, step });
  }

  /** The tools that ran and called nothing, where that was not known beforehand. */
  get selfContained(): string[] {
    const { hasServices, selfContained: known } = this.#policy;
    return [...this.#selfContained]
      .flatMap(([name, is]) => (hasServices && is && !known.includes(name) ? name : []))
      .sort();
  }

  accept(socket: Socket): void {
    void this.#traffic.track(this.#listen(new HookConnection(socket)));
  }

  async #listen(connection: HookConnection): Promise<void> {
    let message = await connection.next();
    for (; message?.type === 'call'; message = await connection.next())
      await this.#serve({ ...message, connection, inner: [] });
    if (message?.type === 'unfit') this.#noteUnfit(message);
    connection.close();
  }

  async #serve(run: ToolRun): Promise<void> {
    if (this.#isFaultedFirst(run.name)) {
      await this.#take(run);
      if (run.seen && run.inner.some(isOnService)) this.#carriedOut(run, [run.seen]);
      return;
    }
    const startMs = await this.#traffic.beginAlone(this.#running.size === 0);
    const reply = await this.#execute(run);
    if (!run.inner.some(isOnService)) return this.#take(run, { startMs, reply });
    this.#carriedOut(run, []);
    run.connection.send({ type: 'keep' });
  }

  #isFaultedFirst(name: string): boolean {
    if (!this.#policy.hasServices) return true;
    return this.#selfContained.get(name) === true || (this.#policy.isTargeted(name) && !this.#isListed(name));
  }

  /** Frameworks make a function of each tool that an MCP server lists. A fault that names one means the server's. */
  #isListed(tool: string): boolean {
    return this.#traffic.steps.some(
      ({ name, real }) => name === 'tools/list' && real?.body.includes(JSON.stringify(tool)),
    );
  }

  /** Has the hook run the tool. Undefined if the agent went away, or stopped waiting, before the tool ended. */
  async #execute(run: ToolRun): Promise<Reply | undefined> {
    this.#running.add(run);
    run.connection.send({ type: 'run' });
    const outcome = await run.connection.next();
    this.#running.delete(run);
    if (run.inner.length > 0) this.#selfContained.set(run.name, false);
    if (outcome?.type === 'raised') return raisedReply(outcome.error);
    if (outcome?.type !== 'returned') return undefined;
    if (!this.#selfContained.has(run.name)) this.#selfContained.set(run.name, true);
    return resultReply(outcome.content, outcome.format);
  }

  /** Passes the call through the faults, as a step. With `done`, the tool has run already. */
  async #take(run: ToolRun, done?: { startMs: number; reply: Reply | undefined }): Promise<void> {
    const { name, arguments: given, connection } = run;
    const request = toolRequest(name, given);
    const protocol = { ...toolProtocol(name, given), ...(done && !done.reply && { faults: [] }) };
    // A function runs once, however often a fault asks for its result.
    let executed = done && Promise.resolve(done.reply);
    let real = done?.reply;
    const endpoint: Endpoint = {
      protocolFor: () => protocol,
      disposable: this.#policy.mayRepeat(done !== undefined || this.#selfContained.get(name) === true),
      async send() {
        executed ??= execute();
        real = await executed;
        if (!real) throw new Error('the agent stopped waiting before the tool returned');
        return real;
      },
    };
    const execute = (): Promise<Reply | undefined> => this.#execute(run);
    const exchange: Exchange = {
      request,
      signal: connection.signal,
      begunAtMs: done?.startMs,
      async respond(reply) {
        await reply?.body.settled();
        connection.send(reply === real ? { type: 'keep' } : verdictOf(reply, run.seen?.step.fault ?? null));
      },
      hangUp: () => connection.close(),
    };
    this.#taking.set(request, run);
    await this.#traffic.take(inProcess, endpoint, exchange);
    this.#taking.delete(request);
  }

  /** Works out which running tool made a call, so that the two are not both faulted. */
  #place(seen: SeenCall): void {
    if (seen.call.kind === 'session') return;
    const own = this.#taking.get(seen.call.request);
    if (own) own.seen = seen;
    const related = own?.inner.map(({ call }) => call) ?? [];
    for (let run = own ? this.#parentOf(own) : this.#makerOf(seen.step); run; ) {
      run.inner.push(seen);
      if (run.seen) related.push(run.seen.call);
      const parent = this.#parentOf(run);
      run = parent?.inner.at(-1) === seen ? undefined : parent;
    }
    if (related.length > 0) seen.call.related = related;
  }

  #parentOf({ parent }: ToolRun): ToolRun | undefined {
    return [...this.#running].find(({ id }) => id === parent);
  }

  /** Of tools that run side by side, the one whose name and arguments are most like the call's. */
  #makerOf(step: Step): ToolRun | undefined {
    const running = [...this.#running];
    const score = (run: ToolRun): number =>
      likeness(run, step) + (run.inner.length === 0 && !this.#selfContained.get(run.name) ? 1 : 0);
    return running
      .filter(({ id }) => !running.some(({ parent }) => parent === id))
      .reduce<ToolRun | undefined>((best, run) => (best && score(best) > score(run) ? best : run), undefined);
  }

  #carriedOut(run: ToolRun, own: readonly SeenCall[]): void {
    this.#traffic.carriedOut(
      run,
      [...own, ...run.inner.filter(isOnService)].map(({ step }) => step),
    );
  }

  #noteUnfit({ framework, reason }: Extract<FromHook, { type: 'unfit' }>): void {
    const { diagnostics } = this;
    if (diagnostics.length >= mostDiagnostics || diagnostics.some(({ subject }) => subject === framework))
      return;
    diagnostics.push({
      code: 'hook-unfit',
      subject: framework,
      message: `Seatrial's hook does not fit this version of ${framework} (${reason}). Its tools are seen only in the model's prompts, so they meet only the faults that leave their work done.`,
      next: 'Upgrade Seatrial, or put the one-line wrapper round each tool.',
      doubts: [],
    });
  }
}

function isOnService({ step }: SeenCall): boolean {
  return step.kind === 'tool' && step.service !== inProcess;
}
