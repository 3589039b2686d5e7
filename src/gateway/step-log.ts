import type { StepChange } from '../core/change.ts';
import { atPointer, type Json } from '../core/json.ts';
import type { HostedCall, Message, Tool, ToolCall } from '../core/model.ts';
import { blankStep, isOpenSocket, type Step } from '../core/step.ts';

type NewStep = Pick<Step, 'kind' | 'service' | 'name' | 'arguments' | 'startMs'> & Partial<Step>;

type Named = Pick<ToolCall, 'name' | 'arguments'>;

/** A tool call that the model gave the agent, and whose result has not been seen yet. */
type AskedCall = ToolCall & { askedAt: number };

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

  constructor(onToolStep: (step: Step) => void) {
    this.#onToolStep = onToolStep;
  }

  /** Adds a step, which the caller fills in as the call goes on. `direct` are the changes since the one before. */
  open(direct: readonly StepChange[], opening: NewStep): Step {
    if (opening.prompt) this.#settle(opening.prompt.messages, opening.startMs);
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
    const calls = toolCalls.map((call) => ({ ...call, askedAt }));
    this.#damaged = intact ? [] : calls;
    if (intact) this.#asked.push(...calls);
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
    for (const call of this.#asked.splice(0)) this.#addToolStep(call, undefined, null);
  }

  #settle(messages: readonly Message[], nowMs: number | null): void {
    const turn = messages.findLastIndex(({ role }) => role === 'assistant');
    const results = messages.slice(turn + 1).filter(({ role }) => role === 'tool');
    if (results.length === 0) return;
    // Some SDKs run a call that was cut short. The agent's own account says what it made of it.
    for (const { id, name, askedAt } of this.#damaged.splice(0)) {
      const own = messages[turn]?.toolCalls?.find((call) => call.id === id && call.name === name);
      const isRetry = JSON.stringify(messages) === JSON.stringify(this.steps[askedAt - 1]?.prompt?.messages);
      if (own && !isRetry) this.#asked.push({ ...own, askedAt });
    }
    this.#attribute();
    let previous: { call: AskedCall; result: Message | undefined } | undefined;
    this.#asked = this.#asked.filter((call) => {
      const byId = results.findIndex(({ toolCallId }) => call.id && toolCallId === call.id);
      const at = byId >= 0 ? byId : results.findIndex(({ name }) => name === call.name);
      // The actions of one batch share an id and a result.
      const isBatched =
        byId < 0 && call.id && previous?.call.id === call.id && previous.call.askedAt === call.askedAt;
      const result = isBatched ? previous?.result : at >= 0 ? results.splice(at, 1)[0] : undefined;
      previous = { call, result };
      if (result) this.#addToolStep(call, result.content, nowMs);
      return !result;
    });
  }

  /** Gives each call on the wire to the open tool call of its name, or else sharing most values; on a tie, to one with none yet. */
  #attribute(): void {
    if (this.#asked.length === 0) return;
    for (const step of this.steps) {
      if (step.kind !== 'tool' || !step.request || step.toolCall) continue;
      const best = this.#likeliest(step, step.index);
      if (best) step.toolCall = best;
    }
  }

  #likeliest(made: Named, before: number): AskedCall | undefined {
    const score = (call: AskedCall): number => likeness(call, made) + (this.#wasOnWire(call) ? 0 : 1);
    return this.#asked.filter(({ askedAt }) => askedAt < before).sort((a, b) => score(b) - score(a))[0];
  }

  #wasOnWire(call: AskedCall): boolean {
    return this.steps.some(({ toolCall }) => toolCall === call);
  }

  #addToolStep(call: AskedCall, result: string | undefined, endMs: number | null): void {
    if (this.#wasOnWire(call)) return;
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
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return tools.length === 0 || tools.some(({ name }) => name === `${call.name}_use_preview`);
  if (typeof call.arguments !== 'string') return true;
  // Text is right only for a tool that takes free text, and then it is no broken object.
  return atPointer(tool.parameters, '/type') !== 'object' && !/^\s*\{\s*"/.test(call.arguments);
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

function valuesIn(value: Json): string[] {
  if (value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}
