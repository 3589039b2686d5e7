import { hash } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';
import type { RunWriter } from '../../record/writer.ts';
import type { Span } from '../importers/otel/span.ts';
import type { Scorer } from './scorer.ts';
import type { Scrubber } from './scrub.ts';
import type { SpanStore } from './span-store.ts';

interface Parts {
  spanStore: SpanStore;
  scrubber: Scrubber;
  scorer: Scorer;
  writer: RunWriter;
  /** The share of traces to keep. */
  sample: number;
}

/** Takes spans in any order, and appends a trial for each trace once no more of its spans arrive. */
export class TraceAssembler {
  readonly #parts: Parts;
  readonly #originals = new Originals();
  readonly spans = { received: 0, notSampled: 0, rejected: 0 };

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Returns once the spans are on disk, with the number that were rejected because their trace is too large. */
  accept(spans: readonly Span[]): number {
    const { spanStore, scrubber, sample } = this.#parts;
    const kept = spans.filter(({ traceId }) => isSampled(traceId, sample));
    const scrubbed = kept.map((original) => {
      const [before, json] = [JSON.stringify(original), JSON.stringify(scrubber.span(original))];
      if (before !== json) this.#originals.keep(original, before);
      return { span: original, json };
    });
    const rejected = spanStore.add(scrubbed, Date.now());
    this.spans.received += spans.length;
    this.spans.notSampled += spans.length - kept.length;
    this.spans.rejected += rejected;
    return rejected;
  }

  /**
   * Scores a batch of the traces whose last span came by these times, and returns how many. A trace that is scored
   * again, after a late span, a kill or what another trace showed, keeps its id, so that the later line replaces the earlier.
   */
  async score(rootedByMs: number, rootlessByMs: number): Promise<number> {
    const { spanStore, scorer, writer } = this.#parts;
    const due = spanStore.due(rootedByMs, rootlessByMs);
    for (const id of due) {
      const stored = spanStore.read(id);
      const scored = await scorer.score(stored, this.#originals.restore(stored.spans), spanStore.recorded);
      if (scored) writer.store(scored);
      spanStore.done(
        stored,
        scored && {
          ...scored.facts,
          startedAt: scored.trial.startedAt,
          outcome: scored.trial.unscored ? 'unscored' : scored.trial.outcome,
        },
      );
      await turn();
    }
    return due.length;
  }
}

/** By a hash, since a sampler upstream may already have chosen by the id's own bits. */
function isSampled(traceId: string, share: number): boolean {
  return share >= 1 || hash('sha256', traceId, 'buffer').readUInt32BE() < share * 2 ** 32;
}

/** In characters of JSON. */
const MOST_HELD = 16 * 2 ** 20;

/** Spans as they were before redaction, for the checks to see. They stay in memory, and the oldest go first. */
class Originals {
  readonly #traces = new Map<string, Map<string, string>>();
  #size = 0;

  keep({ traceId, spanId }: Span, json: string): void {
    const spans = this.#traces.get(traceId) ?? new Map<string, string>();
    if (spans.has(spanId)) return;
    this.#traces.set(traceId, spans.set(spanId, json));
    this.#size += json.length;
    if (this.#size <= MOST_HELD) return;
    // Delete many at once, since iterating a Map is slow after deletions at its front.
    for (const [id, oldest] of this.#traces) {
      if (this.#size <= MOST_HELD * 0.9) break;
      for (const { length } of oldest.values()) this.#size -= length;
      this.#traces.delete(id);
    }
  }

  /** One trace's spans with what was redacted put back, as far as it is still held. Undefined if none is. */
  restore(spans: readonly Span[]): Span[] | undefined {
    const held = this.#traces.get(spans[0]?.traceId ?? '');
    return (
      held &&
      spans.map((span) => (held.has(span.spanId) ? (JSON.parse(held.get(span.spanId) ?? '') as Span) : span))
    );
  }
}
