import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError, suggest } from '../../../core/errors.ts';
import { count, some } from '../../../core/text.ts';
import type { Input } from '../files/input.ts';
import type { Importer, ReadContext, Result } from '../importer.ts';
import { checksOf, type Evaluation } from './evaluations.ts';
import { type OwnHeader, ownTrialIn } from './own-trace.ts';
import type { Span } from './span.ts';
import { holdsSpans, spansOf } from './span-files.ts';
import { type Trace, traceOf } from './trace.ts';

export const otel: Importer = {
  format: 'otel',
  name: 'OpenTelemetry and OpenInference traces',
  recognises: holdsSpans,
  async *read(inputs: readonly Input[], context: ReadContext) {
    const grouper = new SpanGrouper();
    try {
      for (const input of inputs) for await (const span of spansOf(input)) grouper.add(span);
      yield* resultsOf(grouper.traces(), inputs[0]?.file ?? '', context);
    } finally {
      grouper.close();
    }
  },
};

function* resultsOf(traces: Iterable<Span[]>, file: string, context: ReadContext): Generator<Result> {
  const seen = { own: 0, agents: 0, others: 0, partial: 0 };
  const [scorers, unread] = [new Set<string>(), new Set<string>()];
  const headers: OwnHeader[] = [];
  for (const spans of traces) {
    const own = ownTrialIn(spans, file);
    if (own) {
      seen.own++;
      if (own.header) headers.push(own.header);
      yield { file, task: own.trial.task, trial: own.trial, steps: own.steps };
      continue;
    }
    const trace = traceOf(spans);
    seen[trace ? 'agents' : 'others']++;
    if (!trace) continue;
    if (!trace.whole) seen.partial++;
    for (const { name, passed, error } of trace.evaluations)
      ((passed ?? error) === undefined ? unread : scorers).add(name);
    yield resultOf(trace, file, context);
  }

  const [header, another] = headers;
  if (seen.own > 0 && (!header || another || seen.agents > 0))
    throw new InputError(
      'an exported run can be read only whole and by itself. Name one export, with no other traces.',
      { file },
    );
  if (header) context.adopt(header);
  if (seen.own + seen.agents === 0)
    throw new InputError(
      `found ${count(seen.others, 'trace')}, and no span of an agent, a model or a tool. Seatrial knows these by their gen_ai.* or OpenInference attributes.`,
      { file },
    );
  const { scorer, threshold, note } = context;
  if (scorer !== undefined && !scorers.has(scorer) && !unread.has(scorer))
    throw new InputError(
      `no trace has an evaluation called "${scorer}". ${suggest(scorer, [...scorers, ...unread])}`,
      { file },
    );
  if (seen.others > 0) note(`Left out ${count(seen.others, 'trace')} with no agent, model or tool.`);
  if (seen.partial > 0)
    note(`The root span is missing from ${count(seen.partial, 'trace')}, and so steps may be too.`);
  if (unread.size > 0 && scorer === undefined && threshold === undefined)
    note(
      `Evaluations with no label of pass or fail decide nothing: ${some([...unread])}. --scorer and --threshold grade by one's score.`,
    );
}

function resultOf(trace: Trace, file: string, { scorer, threshold }: ReadContext): Result {
  const { id, task, startedAt, input, answer, actions, resources, usage, steps, crash } = trace;
  const chosen = trace.evaluations.filter(({ name }) => name === (scorer ?? name));
  const checks = checksOf(chosen);
  const missed = checks.find(({ outcome }) => outcome === 'failed');
  const unscored = `The trace records no outcome${crash === null ? '.' : `, and ends in an error: ${crash}`}`;
  const score =
    checks.length > 0 || (scorer ?? threshold) !== undefined ? scoreOf(chosen, threshold, file) : undefined;
  const byScore = score !== undefined && (threshold !== undefined || checks.length === 0);
  const broke = checks.find(({ outcome }) => outcome === 'errored');
  const result: Result = {
    ...{ file, task: task ?? id, startedAt, input, answer, actions, resources, usage, steps, checks, score },
    id: /^[\da-f]{32}$/.test(id) ? id : undefined,
    outcome: checks.length === 0 ? undefined : missed ? 'failed' : 'passed',
    reason: byScore ? undefined : missed ? `expected ${missed.expected}, found ${missed.found}` : unscored,
  };
  return broke && (!missed || byScore)
    ? { ...result, outcome: 'errored', reason: `The ${broke.name} broke: ${broke.found}` }
    : result;
}

/** The least, where an evaluator scored several spans of the trace. */
function scoreOf(
  evaluations: readonly Evaluation[],
  threshold: number | undefined,
  file: string,
): number | undefined {
  const scored = evaluations.filter(({ score }) => score !== undefined);
  const names = [...new Set(scored.map(({ name }) => name))];
  if (names.length > 1 && threshold !== undefined)
    throw new InputError(`the traces have several scores: ${some(names)}. Name one with --scorer.`, { file });
  return names.length === 1 ? Math.min(...scored.map(({ score = 0 }) => score)) : undefined;
}

/** Groups spans by trace through a temporary file, since a trace's spans may be anywhere in an export. */
class SpanGrouper {
  readonly #folder = mkdtempSync(join(tmpdir(), 'seatrial-spans-'));
  readonly #file = openSync(join(this.#folder, 'spans'), 'w+');
  /** By trace: where each run of its spans starts and ends. */
  readonly #places = new Map<string, number[]>();
  #size = 0;

  constructor() {
    // An open file outlives its name, and so leaves nothing behind however the process ends.
    if (process.platform !== 'win32') rmSync(this.#folder, { recursive: true });
  }

  add(span: Span): void {
    const line = Buffer.from(`${JSON.stringify(span)}\n`);
    writeFileSync(this.#file, line);
    const [start, end] = [this.#size, this.#size + line.length];
    const places = this.#places.get(span.traceId);
    if (!places) this.#places.set(span.traceId, [start, end]);
    else if (places.at(-1) === start) places[places.length - 1] = end;
    else places.push(start, end);
    this.#size = end;
  }

  /** In the order of their first spans. */
  *traces(): Generator<Span[]> {
    for (const places of this.#places.values()) {
      const spans: Span[] = [];
      for (let at = 0; at < places.length; at += 2) {
        const [start = 0, end = 0] = places.slice(at, at + 2);
        const bytes = Buffer.allocUnsafe(end - start);
        readSync(this.#file, bytes, 0, bytes.length, start);
        for (const line of bytes.toString().trimEnd().split('\n')) spans.push(JSON.parse(line) as Span);
      }
      yield spans;
    }
  }

  close(): void {
    closeSync(this.#file);
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
