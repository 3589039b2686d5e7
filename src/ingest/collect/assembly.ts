import { hash } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';
import type { RunWriter } from '../../record/writer.ts';
import type { Span } from '../importers/otel/span.ts';
import { Originals } from './originals.ts';
import type { Scorer } from './scorer.ts';
import type { Scrubber } from './scrub.ts';
import type { Spool } from './spool.ts';

interface Parts {
  spool: Spool;
  scrubber: Scrubber;
  scorer: Scorer;
  writer: RunWriter;
  /** The share of traces to keep. */
  sample: number;
}

/** Takes spans in any order, and appends a trial for each trace that has gone quiet. */
export class Assembly {
  readonly #parts: Parts;
  readonly #originals = new Originals();
  readonly spans = { received: 0, notSampled: 0, rejected: 0 };

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Returns once they are on disk, with the number that were too much for their trace. */
  accept(spans: readonly Span[]): number {
    const { spool, scrubber, sample } = this.#parts;
    const kept = spans.filter(({ traceId }) => isSampled(traceId, sample));
    const scrubbed = kept.map((original) => {
      const [before, json] = [JSON.stringify(original), JSON.stringify(scrubber.span(original))];
      if (before !== json) this.#originals.keep(original, before);
      return { span: original, json };
    });
    const rejected = spool.add(scrubbed, Date.now());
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
    const { spool, scorer, writer } = this.#parts;
    const due = spool.due(rootedByMs, rootlessByMs);
    for (const id of due) {
      const stored = spool.read(id);
      const scored = await scorer.score(stored, this.#originals.restore(stored.spans), spool.recorded);
      if (scored) writer.append(scored);
      spool.done(
        stored,
        scored && {
          ...scored.learnt,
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
