import type { Span } from '../importers/otel/span.ts';

/** In characters of JSON. */
const MOST_HELD = 16 * 2 ** 20;

/** Spans as they were before redaction, for the checks to see. They stay in memory, and the oldest go first. */
export class Originals {
  readonly #traces = new Map<string, Map<string, string>>();
  #size = 0;

  keep({ traceId, spanId }: Span, json: string): void {
    const spans = this.#traces.get(traceId) ?? new Map<string, string>();
    if (spans.has(spanId)) return;
    this.#traces.set(traceId, spans.set(spanId, json));
    this.#size += json.length;
    if (this.#size <= MOST_HELD) return;
    // Many at once, since a map is slow to start a loop past the entries that were deleted.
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
