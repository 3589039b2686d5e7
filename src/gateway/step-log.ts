import type { StepChange } from '../core/change.ts';
import { hasBrokenArguments, isOffered, isSameCall } from '../core/flaws.ts';
import { type Json, parseJson } from '../core/json.ts';
import type { HostedCall, Message, Tool, ToolCall } from '../core/model.ts';
import { blankStep, isOpenSocket, type Step } from '../core/step.ts';

type NewStep = Pick<Step, 'kind' | 'service' | 'name' | 'arguments' | 'startMs'> & Partial<Step>;

type Named = Pick<ToolCall, 'name' | 'arguments'>;

/** A tool call that the model gave the agent, and whose result has not been seen yet. */
type AskedCall = ToolCall & { askedAt: number };

/** A tool's result, in the first prompt that holds it. */
export interface NewResult {
  message: Message;
  /** Set if the tool ran and no step stands for it yet. `mayHaveMade` are calls on the wire that could be its own. */
  unseen: { toolCall: AskedCall; startMs: number; mayHaveMade: Step[] } | undefined;
}

/**
 * The steps of one trial, in order. A tool that runs inside the agent is only seen in the model's traffic:
 * it becomes a step of its own, unless calls on the wire carried it out, which are then marked with it.
 */
export class StepLog {
  readonly steps: Step[] = [];
  readonly #occurrences = new Map<string, number>();
  readonly #onToolStep: (step: Step) => void;
  /** For each test given to `nth`: how many steps fit it, up to each step so far. */
  #totals: Map<(step: Step) => boolean, number[]> | undefined;
  #asked: AskedCall[] = [];
  /** Those in the latest reply, if a fault damaged it. */
  #damaged: AskedCall[] = [];
  /** Those in a reply that a fault rewrote, which a sound agent may throw away. */
  readonly #rewritten = new WeakSet<AskedCall>();
  /** Those that a fault made unfit to run. */
  readonly #spoilt = new WeakSet<AskedCall>();

  constructor(onToolStep: (step: Step) => void) {
    this.#onToolStep = onToolStep;
  }

  /** Adds a step, which the caller fills in as the call goes on. `direct` are the changes since the one before. */
  open(direct: readonly StepChange[], opening: NewStep): Step {
    this.changedBetween(direct);
    return this.#add(opening);
  }

  /** How many steps fit, up to and including this one. Each is tested once, however often this is asked. */
  nth({ index }: Step, fits: (step: Step) => boolean): number {
    this.#totals ??= new Map();
    const totals = this.#totals.get(fits) ?? [];
    this.#totals.set(fits, totals);
    for (const step of this.steps.slice(totals.length, index))
      totals.push((totals.at(-1) ?? 0) + Number(fits(step)));
    return totals[index - 1] ?? 0;
  }

  /** Notes changes that no call made. They go with the last step, or make the first. */
  changedBetween(changes: readonly StepChange[]): void {
    if (changes.length === 0) return;
    const step =
      this.steps.at(-1) ??
      this.#add({ kind: 'local', service: null, name: 'local changes', arguments: null, startMs: 0 });
    step.changes = [
      ...(step.changes ?? []),
      ...changes.map((change) => ({ ...change, direct: true as const })),
    ];
  }

  #add(opening: NewStep): Step {
    // No service's name has a space.
    const key = `${opening.service ?? ''} ${opening.name}`;
    const occurrence = (this.#occurrences.get(key) ?? 0) + 1;
    this.#occurrences.set(key, occurrence);
    // Not spread, which V8 does several times more slowly.
    const step: Step = Object.assign(
      { index: this.steps.length + 1, occurrence },
      blankStep,
      { changes: [] },
      opening,
    );
    this.steps.push(step);
    return step;
  }

  /** Notes the tool calls in the reply to this model step. Unless it got them `intact`, the agent may have none. */
  asked(toolCalls: readonly ToolCall[], askedAt: number, intact: boolean): void {
    this.#dropRewritten();
    const calls = toolCalls.map((call) => ({ ...call, askedAt }));
    this.#damaged = intact ? [] : calls;
    if (intact) this.#asked.push(...calls);
  }

  /** Notes the tool calls that a fault gave the agent, in place of those that the model `meant`. */
  told(toolCalls: readonly ToolCall[], meant: readonly ToolCall[], askedAt: number): void {
    this.asked(toolCalls, askedAt, true);
    for (const call of this.#asked.filter((each) => each.askedAt === askedAt)) {
      this.#rewritten.add(call);
      if (!meant.some((other) => isSameCall(call, other))) this.#spoilt.add(call);
    }
  }

  /** The agent has gone on without results for these calls, so only those that were seen to run did. */
  #dropRewritten(): void {
    if (!this.#asked.some((call) => this.#rewritten.has(call))) return;
    this.#attribute();
    this.#asked = this.#asked.filter((call) => !this.#rewritten.has(call));
  }

  /** Marks steps with the tool that a hook saw make them. If no model asked for it, the first step stands for the asking. */
  carriedOut({ name, arguments: given }: Named, steps: readonly Step[]): void {
    const [first] = steps;
    const tool = { name, arguments: given };
    const asked = first && this.#likeliest(tool, first.index);
    if (!first || (!asked && this.#damaged.length > 0)) return;
    const call = asked ?? { id: `step-${first.index}`, ...tool, askedAt: first.index };
    for (const step of steps) step.toolCall ??= call;
  }

  /** Adds the calls that the model's provider ran while it answered this step. */
  hosted(calls: readonly HostedCall[], { startMs, endMs }: Step): void {
    for (const { name, arguments: given, result } of calls)
      this.#onToolStep(
        this.#add({
          kind: 'tool',
          service: null,
          name,
          arguments: given,
          startMs,
          endMs,
          reached: true,
          result,
        }),
      );
  }

  /** Ends the log. Tool calls still open may or may not have run. */
  close(): void {
    // A refused WebSocket hides nothing once its client has fallen back to HTTP.
    for (const step of this.steps)
      if (
        step.kind === 'session' &&
        step.unread &&
        !isOpenSocket(step) &&
        this.steps.some(({ completion }) => completion)
      )
        delete step.unread;
    this.#attribute();
    for (const call of this.#asked.splice(0))
      if (!this.#rewritten.has(call) || !this.#twinWasSeen(call)) this.#addToolStep(call, undefined, null);
  }

  /**
   * Closes the open tool calls that a prompt has results for, and gives those results. Call it before the prompt's step
   * is opened. The caller makes the step of each that has `unseen`, which only those do that it `canTake`.
   */
  settle(messages: readonly Message[], nowMs: number, canTake = (_: Message): boolean => false): NewResult[] {
    const answers = this.#answersIn(messages);
    if (answers.size === 0) return [];
    this.#attribute(answers);
    this.#asked = this.#asked.filter((call) => !answers.has(call));
    const results = [...answers.values()];
    const taken = new Map<Message, NewResult['unseen']>();
    // A tool whose calls are seen would have been seen again, so the agent answered this copy without running it.
    const skipped = [...answers.keys()].filter((call) => this.#spoilt.has(call) || this.#twinWasSeen(call));
    for (const [call, result] of answers) {
      if (skipped.includes(call)) continue;
      const asking = this.steps[call.askedAt - 1];
      const isAlone = results.indexOf(result) === results.lastIndexOf(result);
      const ran = isAlone && !this.#wasOnWire(call) && couldRun(call, asking?.prompt?.tools ?? []);
      if (ran && canTake(result))
        taken.set(result, {
          toolCall: call,
          startMs: asking?.endMs ?? nowMs,
          mayHaveMade: this.#rivals(call),
        });
      else this.#addToolStep(call, result.content, nowMs);
    }
    return messages.flatMap((message) =>
      results.includes(message) ? { message, unseen: taken.get(message) } : [],
    );
  }

  #answersIn(messages: readonly Message[]): Map<AskedCall, Message> {
    const answers = new Map<AskedCall, Message>();
    const turn = messages.findLastIndex(({ role }) => role === 'assistant');
    const results = messages
      .slice(this.#startOfReply(messages, turn) + 1)
      .filter(({ role }) => role === 'tool');
    if (results.length === 0) return answers;
    // Some SDKs run a call that was cut short. The agent's own account says what it made of it.
    for (const { id, name, askedAt } of this.#damaged.splice(0)) {
      const own = messages[turn]?.toolCalls?.find((call) => call.id === id && call.name === name);
      if (own && !this.#isRetry(messages, askedAt)) this.#asked.push({ ...own, askedAt });
    }
    for (const [place, call] of this.#asked.entries()) {
      const byId = results.findIndex(({ toolCallId }) => call.id && toolCallId === call.id);
      // The results in a prompt that is sent again are those of an earlier reply.
      if (this.#rewritten.has(call) && (this.#isRetry(messages, call.askedAt) || (call.id && byId < 0)))
        continue;
      const at = byId >= 0 ? byId : results.findIndex(({ name }) => name === call.name);
      // The actions of one batch share an id and a result.
      const previous = this.#asked[place - 1];
      const isBatched = byId < 0 && call.id && previous?.id === call.id && previous.askedAt === call.askedAt;
      const result = isBatched ? answers.get(previous) : at >= 0 ? results.splice(at, 1)[0] : undefined;
      if (result) answers.set(call, result);
    }
    return answers;
  }

  /** The record holds a prompt as the model got it, so its results may have been rewritten. */
  #isRetry(messages: readonly Message[], askedAt: number): boolean {
    return outlineOf(messages) === outlineOf(this.steps[askedAt - 1]?.prompt?.messages ?? []);
  }

  /** Some agents put each result straight after its call, so one reply of the model's is several messages. */
  #startOfReply(messages: readonly Message[], turn: number): number {
    const open = new Set(this.#asked.map(({ id }) => id || undefined));
    let start = turn;
    for (let at = turn; at >= 0; at--) {
      const { role, toolCalls = [] } = messages[at] ?? {};
      if (role === 'tool') continue;
      if (toolCalls.length === 0 || !toolCalls.every(({ id }) => open.delete(id))) break;
      start = at;
    }
    return start;
  }

  /** Gives each call on the wire to the open tool call of its name, or else sharing most values; on a tie, to one with none yet. */
  #attribute(answers?: ReadonlyMap<AskedCall, Message>): void {
    if (this.#asked.length === 0) return;
    for (const step of this.steps) {
      if (step.kind !== 'tool' || !step.request || step.toolCall) continue;
      const best = this.#likeliest(step, step.index, (call) => echoOf(step, answers?.get(call)));
      if (!best) continue;
      // One run of a tool may make several calls, so only a call that is made again shows that its twin ran.
      const hasMade = (call: AskedCall): boolean =>
        this.steps.some(
          ({ toolCall, name }) => toolCall === call && withoutIds(name) === withoutIds(step.name),
        );
      step.toolCall = this.#asked.find((call) => isTwin(call, best) && !hasMade(call)) ?? best;
    }
  }

  #likeliest(made: Named, before: number, more = (_: AskedCall): number => 0): AskedCall | undefined {
    const score = (call: AskedCall): number =>
      likeness(call, made) + more(call) + (this.#wasOnWire(call) ? 0 : 1);
    return this.#asked.filter(({ askedAt }) => askedAt < before).sort((a, b) => score(b) - score(a))[0];
  }

  /** The calls to services that were given to another tool call, though they fit this one as well. */
  #rivals(call: AskedCall): Step[] {
    return this.steps
      .slice(call.askedAt)
      .filter(
        (step) => step.request && step.toolCall && likeness(call, step) >= likeness(step.toolCall, step),
      );
  }

  #wasOnWire(call: AskedCall): boolean {
    return this.steps.some(({ toolCall }) => toolCall === call);
  }

  #twinWasSeen(call: AskedCall): boolean {
    return this.steps.some(({ toolCall }) => toolCall && toolCall !== call && isTwin(toolCall, call));
  }

  #addToolStep(call: AskedCall, result: string | undefined, endMs: number | null): void {
    if (this.#wasOnWire(call) || this.#spoilt.has(call)) return;
    const asking = this.steps[call.askedAt - 1];
    const ran = result !== undefined && couldRun(call, asking?.prompt?.tools ?? []);
    this.#onToolStep(
      this.#add({
        kind: 'tool',
        service: null,
        name: call.name,
        arguments: call.arguments,
        startMs: asking?.endMs ?? null,
        endMs,
        toolCall: call,
        reached: ran || null,
        result,
      }),
    );
  }
}

/** An agent also sends back a "result" when the model invents a tool, or writes arguments that do not parse. */
function couldRun(call: ToolCall, tools: readonly Tool[]): boolean {
  return isOffered(call, tools) && !hasBrokenArguments(call, tools);
}

function withoutIds(route: string): string {
  return route.replace(/\/[^/]*\d[^/]*/g, '/*');
}

/** Whether two calls are the same, and in the same reply. */
function isTwin(a: AskedCall, b: AskedCall): boolean {
  return a.askedAt === b.askedAt && isSameCall(a, b);
}

/** How likely it is that a call of this tool led to that other call, by their names and the values that they share. */
export function likeness(tool: Named, made: Named): number {
  const seen = new Set([...valuesIn(made.arguments), ...made.name.split(/[\s/]/)]);
  const values = valuesIn(tool.arguments);
  const shared = values.filter((value) => seen.has(value)).length;
  return nameLikeness(tool.name, made.name) + 2 * shared + shared / (values.length + 1);
}

/**
 * MCP clients show the model `refund` as `mcp__shop__refund` or `shop.refund`. Such a match outweighs any shared
 * values, and the shorter prefix wins, since `shop_get_refund` ends the same way as `shop_refund`.
 */
function nameLikeness(asked: string, onWire: string): number {
  const named = asked.endsWith(onWire) && /(^|[\W_])$/.test(asked.slice(0, -onWire.length));
  return named ? (1e6 * onWire.length) / asked.length : 0;
}

/** From 0 to 2: how much of a service's reply a tool's result repeats, as a tool that made the call is likely to. */
function echoOf({ delivered }: Step, result: Message | undefined): number {
  if (!delivered?.body || !result) return 0;
  const values = valuesIn(parseJson(delivered.body) ?? delivered.body).slice(0, 50);
  return (2 * values.filter((value) => result.content.includes(value)).length) / (values.length + 1);
}

/** A conversation as text, without what its tools returned. */
function outlineOf(messages: readonly Message[]): string {
  return JSON.stringify(messages.map((message) => (message.role === 'tool' ? message.toolCallId : message)));
}

function valuesIn(value: Json): string[] {
  if (value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}
