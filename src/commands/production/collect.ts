import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { rateText } from '../../analysis/measure/interval.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { FORMAT } from '../../core/run.ts';
import { pause } from '../../core/time.ts';
import { openRun } from '../../engine/run/open.ts';
import { TraceAssembler } from '../../ingest/collect/assembler.ts';
import {
  type Coverage,
  coverageOf,
  type LeftOut,
  openCollected,
  warningOf,
} from '../../ingest/collect/collected-run.ts';
import { type CollectOptions, settingsOf } from '../../ingest/collect/options.ts';
import { receiver } from '../../ingest/collect/receiver.ts';
import { Scorer } from '../../ingest/collect/scorer.ts';
import { scrubber as scrubberOf } from '../../ingest/collect/scrub.ts';
import { SpanStore } from '../../ingest/collect/span-store.ts';
import { findResults } from '../../ingest/importers/find.ts';
import { spansOf } from '../../ingest/importers/otel/span-files.ts';
import { productionDir, runsBeside } from '../../record/home.ts';
import { loadSpec } from '../../spec/load.ts';
import { secretsOf } from '../../spec/secrets.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { findSpec } from '../../spec/spec-file.ts';
import { type SuiteRate, suiteRate, watchRate } from './alarm.ts';

export interface Collected {
  format: typeof FORMAT;
  run: { id: string; location: string };
  /** In the whole run. */
  traces: Record<'passed' | 'failed' | 'errored' | 'unscored', number>;
  /** Since this collector started. */
  spans: TraceAssembler['spans'];
  checks: Coverage;
  /** In the whole run: the checks that some traces record too little for. */
  unchecked: LeftOut[];
}

export interface Collector {
  /** For `OTEL_EXPORTER_OTLP_ENDPOINT`. Null when reading files. */
  url: string | null;
  location: string;
  /** Which checks apply and which do not, in whole sentences. */
  notes: string[];
  /** Settles when the collector has ended: by `stop`, at the end of its files, or on an error. */
  ended: Promise<Collected>;
  /** Stops listening and scores what has arrived. */
  stop(): Promise<Collected>;
}

/** How long the spans of a trace with no agent in it are kept, in case one comes. */
const EMPTY_FOR_MS = 3_600_000;

/**
 * Receives traces over OTLP/HTTP, scores each by the spec's checks, and appends it to a run.
 *
 * @example
 * const collector = await collect({ sample: 0.1 });
 * const { traces } = await collector.stop();
 */
export async function collect(options: CollectOptions = {}): Promise<Collector> {
  const { host, port, token, sample, settleMs, waitMs, maxPending } = settingsOf(options);
  const loaded = await specFor(options.spec);
  const scrubber = scrubberOf([...(loaded ? secretsOf(loaded.spec) : []), token ?? ''], options.redact ?? []);
  const checks = coverageOf(loaded);
  const baseline = options.baseline ?? runsBeside(loaded?.dir ?? '.')[0];
  const suite =
    baseline === undefined
      ? null
      : suiteRate(await openRun(baseline), new Set([...checks.everyTrace, ...checks.knownTasks]));
  const alerts = new CollectorAlerts(suite, options.onWarning);
  const files = options.from ? (await findResults(options.from)).found.map(({ input }) => input) : undefined;
  // A damaged file must be refused before any of it is in the run.
  for (const input of files ?? []) for await (const _ of spansOf(input));

  let ready: { assembler: TraceAssembler; spanStore: SpanStore } | undefined;
  const sink = {
    isBehind: () => ready?.spanStore.holdsAtLeast(maxPending) ?? true,
    accept: (spans: Parameters<TraceAssembler['accept']>[0]) =>
      ready?.assembler.accept(spans) ?? spans.length,
    refused: alerts.refused.bind(alerts),
  };
  const server = files ? undefined : await listening(await receiver(sink, token), host, port);
  const location = options.out ?? productionDir(loaded?.dir ?? '.');
  const { writer, header } = await openCollected(location, loaded).catch((error: unknown) => {
    server?.close();
    throw error;
  });
  const spanStore = await SpanStore.open(location);
  const assembler = new TraceAssembler({
    spanStore,
    scrubber,
    writer,
    sample,
    scorer: new Scorer(loaded, scrubber),
  });
  ready = { assembler, spanStore };

  const stopping = new AbortController();
  const { signal } = stopping;
  async function work(): Promise<Collected> {
    try {
      for (const input of files ?? [])
        for await (const span of spansOf(input)) if (!signal.aborted) assembler.accept([span]);
      while (server && !signal.aborted) {
        const scored = await assembler.score(Date.now() - settleMs, Date.now() - waitMs);
        alerts.check(spanStore);
        spanStore.forgetEmpty(Date.now() - EMPTY_FOR_MS);
        if (scored === 0) await pause(Math.min(settleMs, 200), signal);
      }
      ready = undefined;
      while ((await assembler.score(Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER)) > 0);
      alerts.check(spanStore, { now: true });
      return {
        format: FORMAT,
        run: { id: header.id, location },
        traces: spanStore.counts(),
        spans: assembler.spans,
        checks,
        unchecked: spanStore.leftOut(),
      };
    } finally {
      ready = undefined;
      server?.close().closeAllConnections();
      spanStore.close();
      writer.close();
    }
  }

  const ended = work();
  const stop = (): Promise<Collected> => {
    stopping.abort();
    return ended;
  };
  return { url: server ? urlOf(server) : null, location, notes: header.notes, ended, stop };
}

async function specFor(spec: CollectOptions['spec']): Promise<LoadedSpec | undefined> {
  try {
    if (spec === undefined) findSpec();
  } catch {
    return undefined;
  }
  return loadSpec(spec, '.', { toRun: false });
}

async function listening(server: Server, host: string, port: number): Promise<Server> {
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new InputError(
      `cannot listen on ${host}:${port} (${messageOf(error)}). Choose another --port or --host.`,
    );
  });
  return server;
}

function urlOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

/** Warns the user of what a running collector finds, at a limited rate so that a log stays readable. */
class CollectorAlerts {
  readonly #warn: (warning: string) => void;
  readonly #suite: SuiteRate | null;
  readonly #toldAt = new Map<string, number>();
  readonly #toldOf = new Set<string>();
  #raised = false;
  #nextCheckMs = 0;

  constructor(suite: SuiteRate | null, warn: (warning: string) => void = () => {}) {
    this.#suite = suite;
    this.#warn = warn;
  }

  refused(status: number, message: string): void {
    if (Date.now() - (this.#toldAt.get(message) ?? 0) < 60_000) return;
    this.#toldAt.set(message, Date.now());
    this.#warn(
      `${status === 200 ? 'Some spans were rejected' : `A request was answered with ${status}`}: ${message}`,
    );
  }

  /**
   * Reads every outcome again, since late spans change old ones. Calls are spaced so that this takes at most 2% of the
   * time.
   */
  check(spanStore: SpanStore, { now = false } = {}): void {
    const startMs = Date.now();
    if (startMs < this.#nextCheckMs && !now) return;
    // The final check skips these, since the summary that follows lists them.
    for (const warning of now ? [] : spanStore.leftOut().map(warningOf)) {
      if (!this.#toldOf.has(warning)) this.#warn(`NOT CHECKED so far: ${warning}`);
      this.#toldOf.add(warning);
    }
    if (this.#suite) this.#watch(spanStore, this.#suite);
    this.#nextCheckMs = Date.now() + Math.max(500, 50 * (Date.now() - startMs));
  }

  #watch(spanStore: SpanStore, { heldTo: { value, low } }: SuiteRate): void {
    const drop = watchRate(spanStore.passes(), low);
    if (drop && !this.#raised)
      this.#warn(
        `ALARM: production passed ${drop.passed} of a stretch of ${drop.raisedAt - drop.from + 1} traces, against ${rateText(value)} in the test suite. See "seatrial production".`,
      );
    this.#raised = drop !== null;
  }
}
