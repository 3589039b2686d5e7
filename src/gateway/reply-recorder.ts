import { type Call, isSuccess, type Protocol, type Reply } from '../core/call.ts';
import { flawsIn, isFlaw } from '../core/flaws.ts';
import type { Completion, Prompt, Said } from '../core/model.ts';
import type { Endpoint } from '../core/service.ts';
import type { RecordedReply, Step } from '../core/step.ts';
import type { Usage } from '../core/usage.ts';
import { Jobs } from './jobs.ts';
import type { Meter } from './meter.ts';
import { recordReply } from './recording.ts';
import type { StepLog } from './step-log.ts';

const shortestStallMs = 500;

/** Puts each reply of a trial into its step. Of a model's reply it also notes the cost, the flaws and the tool calls. */
export class ReplyRecorder {
  readonly #log: StepLog;
  readonly #meter: Meter;
  readonly #now: (at: number) => number;
  readonly #jobs = new Jobs();

  /** `now` turns a reading of `performance.now()` into the trial's time. */
  constructor(log: StepLog, meter: Meter, now: (at: number) => number) {
    this.#log = log;
    this.#meter = meter;
    this.#now = now;
  }

  /** Fills in a step with the service's reply, and the one that the agent got. */
  record(step: Step, call: Call, endpoint: Endpoint, real: Reply | null, delivered: Reply | null): void {
    step.real = real && recordReply(real, this.#now);
    if (step.real) this.#meter.carry(step.real.body.length);
    step.delivered = delivered === real ? step.real : delivered && recordReply(delivered, this.#now);
    step.result = real ? call.protocol.result?.(real) : undefined;
    if (step.real) this.#readModelReply(step, step.real, call, endpoint, delivered === real);
  }

  /** `isIntact` if the agent got the reply as the model gave it. */
  #readModelReply(
    step: Step,
    real: RecordedReply,
    { protocol, request }: Call,
    endpoint: Endpoint,
    isIntact: boolean,
  ): void {
    const {
      hostedCalls = [],
      unread,
      job: state,
      finished = true,
    } = protocol.otherCalls?.(request, real) ?? {};
    if (unread) step.unread = unread;
    const job = this.#jobs.answeredBy(step, state);
    if (!job) return;
    this.#log.hosted(hostedCalls.slice(job.hosted), step);
    job.hosted = Math.max(job.hosted, hostedCalls.length);
    if (!isSuccess(real)) return;
    const priced = (prompt: Prompt, said: Completion): Usage => ({
      ...said.usage,
      usd: step.replayed ? 0 : (endpoint.price?.(prompt, said) ?? null),
    });

    const bill = protocol.bill?.(request, real.body);
    if (bill)
      step.usage = priced(
        { model: bill.model, messages: [], tools: [] },
        { text: '', toolCalls: [], usage: bill.usage },
      );
    const said = protocol.completion?.(real.body, real.headers);
    const { prompt, completion: known, index } = job.step;
    if (!prompt) return;
    const own = finished
      ? said && flawsIn(said, prompt.tools)
      : fellSilent(step) && ['stalled-stream' as const];
    const flaws = new Set([...(own || []), ...(isFlaw(step.fault) ? [step.fault] : [])]);
    if (flaws.size > 0) job.step.flaws = [...flaws];
    if (!said) return;
    job.step.completion = { ...said, usage: priced(prompt, said) };
    if (!known) this.#meter.spend(prompt, said);
    const told = toldIn(step, protocol);
    if (told) job.step.told = told;
    if (told) this.#log.told(told.toolCalls, said.toolCalls, index);
    else this.#log.asked(said.toolCalls.slice(job.asked), index, isIntact);
    if (isIntact) job.asked = said.toolCalls.length;
  }
}

/** What the agent was told that the model said, if a fault wrote that. */
function toldIn({ fault, delivered }: Step, protocol: Protocol): Said | undefined {
  const told =
    isFlaw(fault) && delivered?.complete && protocol.completion?.(delivered.body, delivered.headers);
  return told
    ? { text: told.text, toolCalls: told.toolCalls, ...(told.stop && { stop: told.stop }) }
    : undefined;
}

/** Whether a stream broke off after a silence longer than any before it. An agent that has read enough hangs up at once. */
function fellSilent({ real, endMs }: Step): boolean {
  if (!real?.chunks || real.complete || endMs === null) return false;
  const times = real.chunks.map(([atMs]) => atMs);
  const silenceMs = endMs - (times.at(-1) ?? endMs);
  return (
    silenceMs >= shortestStallMs && times.every((atMs, at) => atMs - (times[at - 1] ?? atMs) < silenceMs)
  );
}
