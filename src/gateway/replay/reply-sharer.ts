import { Body, type Call, type Reply } from '../../core/call.ts';
import type { FaultCounts } from '../../core/faults.ts';
import type { Pace, StepSharing } from '../../core/shared-replies.ts';
import type { Step } from '../../core/step.ts';
import { pause } from '../../core/time.ts';
import type { Lender } from '../../core/trial.ts';
import type { Delivery, Forward, Stressor } from '../faults/injector.ts';
import { recordRequest } from '../recording.ts';
import type { Aliases } from './aliases.ts';
import { inPieces } from './playback.ts';
import { hangUpMs } from './replayer.ts';
import { SpareReplies } from './spare-replies.ts';
import { type Background, Translator } from './translator.ts';

/**
 * Answers a model call with the reply that an earlier trial got to the same request. It stands behind the faults, where
 * the model would, and takes as long as the model did. So timeouts, rate limits and races go as they would alone.
 */
export class ReplySharer implements Stressor {
  readonly #inner: Stressor;
  readonly #lenders: { trial: string; translator: Translator; spare: SpareReplies }[];

  constructor(inner: Stressor, lenders: readonly Lender[], background: Background) {
    this.#inner = inner;
    // Each trial has ids of its own.
    this.#lenders = lenders.map(({ trial, steps }) => {
      const translator = new Translator(steps, background);
      return { trial, translator, spare: new SpareReplies(steps, translator) };
    });
  }

  get counts(): FaultCounts {
    return this.#inner.counts;
  }

  async deliver(call: Call, forward: Forward, disposable: boolean): Promise<Delivery> {
    if (call.kind !== 'model' || !call.prompt) return this.#inner.deliver(call, forward, disposable);
    const marks: StepSharing = {};
    // A fault that answers in the model's place never calls this, and so uses up no reply.
    const ask: Forward = async () => {
      const lent = this.#take(call);
      if (lent) {
        marks.shared = lent.trial;
        const reply = await forward(() => atItsPace(lent.step, call, lent.aliases));
        if (reply || call.signal.aborted) return reply;
        // This agent has waited longer than the one that gave up on the reply.
        marks.shared = undefined;
      }
      marks.pace = {};
      return timed(forward, marks.pace);
    };
    return { ...(await this.#inner.deliver(call, ask, disposable)), ...marks };
  }

  #take(call: Call): { trial: string; step: Step; aliases: Aliases } | undefined {
    if (this.#lenders.length === 0) return undefined;
    const { body } = recordRequest(call.request);
    for (const { trial, translator, spare } of this.#lenders) {
      translator.toldOnly(body);
      const step = spare.find(call);
      if (!step) continue;
      spare.spend(step);
      return { trial, step, aliases: translator.aliases };
    }
    return undefined;
  }
}

/** Asks the model, and fills in `pace` as the reply comes. */
async function timed(forward: Forward, pace: Pace): Promise<Reply | null> {
  const askedAt = performance.now();
  const since = (at = performance.now()): number => Math.round(10 * (at - askedAt)) / 10;
  const reply = await forward();
  if (!reply) return null;
  pace.headersMs = since();
  void (async () => {
    for await (const _ of reply.body) pace.firstMs ??= since();
    pace.endMs = since();
  })();
  return reply;
}

/** A reply that the agent gave up on stays unfinished, or this trial would get a second chance that the other had not. */
async function atItsPace(step: Step, call: Call, aliases: Aliases): Promise<Reply | null> {
  const { signal } = call;
  const askedAt = performance.now();
  const until = async (ms: number): Promise<void> => {
    const leftMs = askedAt + ms - performance.now();
    if (leftMs > 0) await pause(leftMs, signal);
  };
  const { real, pace = {}, startMs } = step;
  const { headersMs = 0, firstMs = headersMs, endMs = (step.endMs ?? 0) - (startMs ?? 0) } = pace;
  await until(real ? headersMs : endMs + hangUpMs);
  if (!real || signal.aborted) return null;

  const { pieces, ...head } = inPieces(real, step, call, aliases);
  const body = new Body();
  void (async () => {
    for (const { atMs, bytes } of pieces) {
      await until(firstMs + atMs - (pieces[0]?.atMs ?? 0));
      if (signal.aborted) return body.close('cut');
      body.push(bytes);
    }
    await until(real.complete ? endMs : endMs + hangUpMs);
    body.close(real.complete ? 'complete' : 'cut');
  })();
  return { ...head, body };
}
