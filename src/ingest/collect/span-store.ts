import type { Outcome } from '../../core/trial.ts';
import { type Database, loadDriver } from '../../env/services/sqlite/connection.ts';
import type { Recorded } from '../../grade/recorded/gaps.ts';
import { spanStoreFile } from '../../record/layout.ts';
import type { Span } from '../importers/otel/span.ts';
import type { LeftOut } from './collected-run.ts';
import type { SavedVerdicts } from './trace-checks.ts';

/** A trace is read whole to be scored, so its size bounds the memory that takes. */
const LARGEST_TRACE = 32 * 2 ** 20;

// `fresh` counts the spans that came since the trace was last scored. With a write-ahead log, a commit outlasts a kill.
const schema = `
  pragma journal_mode = wal; pragma synchronous = normal;
  create table if not exists spans (trace text, span text, json text, primary key (trace, span));
  create table if not exists traces (
    id text primary key, seenMs integer, rooted integer, bytes integer, fresh integer, cut integer default 0,
    attempt integer default 0, startedAt text, outcome text, verdicts text
  );
  create index if not exists waiting on traces (rooted, seenMs) where fresh > 0;
  create index if not exists empty on traces (seenMs) where fresh = 0 and attempt = 0;
  create index if not exists scored on traces (startedAt, id, outcome) where outcome in ('passed', 'failed');
  create table if not exists recorded (kind text primary key);
  create table if not exists gaps (trace text, name text, reason text, until text);
  create index if not exists gapsOf on gaps (trace);
  create index if not exists gapsUntil on gaps (until);
  create table if not exists tasks (trace text primary key, task text);
`;

const queries = {
  size: 'select bytes, exists (select 1 from spans where trace = ?1 and span = ?2) as has from traces where id = ?1',
  addSpan: 'insert into spans values (?, ?, ?)',
  touch: `insert into traces (id, seenMs, rooted, bytes, fresh, cut) values (?1, ?2, ?3, ?4, 1, ?5) on conflict do update
    set seenMs = ?2, rooted = max(rooted, ?3), bytes = bytes + ?4, fresh = fresh + 1, cut = max(cut, ?5)`,
  backlog: 'select count(*) as n from (select 1 from traces where fresh > 0 and rooted = 1 limit ?)',
  due: 'select id from traces where fresh > 0 and rooted = ? and seenMs <= ? order by seenMs limit 100',
  decidable: 'select trace as id from gaps where until in (select kind from recorded) limit 100',
  trace: `select fresh, cut, attempt, verdicts, (select task from tasks where trace = ?1) as task,
    (select '[' || group_concat(json) || ']' from spans where trace = ?1) as spans from traces where id = ?1`,
  done: 'update traces set fresh = fresh - ?, attempt = ?, startedAt = ?, outcome = ?, verdicts = ? where id = ?',
  recorded: 'select kind from recorded',
  addRecorded: 'insert or ignore into recorded values (?)',
  dropGaps: 'delete from gaps where trace = ?',
  addGap: 'insert into gaps values (?, ?, ?, ?)',
  setTask: 'insert or replace into tasks values (?, ?)',
  leftOut: 'select name, reason, count(*) as traces from gaps group by 1, 2',
  outcomes: `select startedAt, id, outcome from traces
    where outcome in ('passed', 'failed') and (startedAt, id) > (?, ?) order by startedAt, id limit 1000`,
  counts: 'select outcome, count(*) as n from traces where outcome is not null group by 1',
};

export interface StoredTrace {
  id: string;
  spans: Span[];
  fresh: number;
  /** True if spans were turned away for its size. */
  cut: boolean;
  /** How often it has been scored. */
  attempt: number;
  verdicts: SavedVerdicts;
  /** The task that it was last taken for. */
  task: string | undefined;
}

/** What is stored about a scored trace, besides its trial. */
export interface TraceFacts extends Pick<StoredTrace, 'verdicts' | 'task'> {
  /** The checks that were left out of it. */
  gaps: { name: string; reason: string; until?: Recorded }[];
  recorded: Recorded[];
}

export interface Scored extends TraceFacts {
  startedAt: string | null;
  outcome: Outcome | 'unscored';
}

/** Every span that was acknowledged, once, and which traces have yet to be scored. */
export class SpanStore {
  readonly #database: Database;
  readonly #statements = new Map<string, ReturnType<Database['prepare']>>();
  readonly #recorded: Set<Recorded>;

  static async open(dir: string): Promise<SpanStore> {
    return new SpanStore((await loadDriver())(spanStoreFile(dir)));
  }

  private constructor(database: Database) {
    this.#database = database;
    database.exec(schema);
    this.#recorded = new Set(
      (this.#query('recorded').all([]) as { kind: Recorded }[]).map(({ kind }) => kind),
    );
  }

  /** What any trace so far has shown that the agent's instrumentation records. */
  get recorded(): ReadonlySet<Recorded> {
    return this.#recorded;
  }

  /**
   * Adds all the spans, or none if it throws. A duplicate changes nothing. Returns how many did not fit their trace's
   * size limit.
   */
  add(spans: readonly { span: Span; json: string }[], nowMs: number): number {
    let rejected = 0;
    this.#database.transaction(() => {
      for (const { span, json } of spans) {
        const { traceId, spanId } = span;
        const { bytes = 0, has } = this.#get<{ bytes: number; has: number }>('size', traceId, spanId) ?? {};
        if (has) continue;
        const fits = bytes + json.length <= LARGEST_TRACE;
        if (fits) this.#query('addSpan').run([traceId, spanId, json]);
        else rejected++;
        const rooted = span.kind !== 'log' && span.parentId === null;
        this.#query('touch').run([traceId, nowMs, Number(rooted), fits ? json.length : 0, Number(!fits)]);
      }
    })();
    return rejected;
  }

  /**
   * Whether at least this many traces have their root span and no score. Traces with no root are waiting for their
   * sender, so they are no backlog.
   */
  holdsAtLeast(traces: number): boolean {
    return this.#get<{ n: number }>('backlog', traces)?.n === traces;
  }

  /** Some of the traces whose last span came before these times, and of those with a check that can now be decided. */
  due(rootedBeforeMs: number, rootlessBeforeMs: number): string[] {
    const rows = [
      ...this.#query('due').all([1, rootedBeforeMs]),
      ...this.#query('due').all([0, rootlessBeforeMs]),
      ...this.#query('decidable').all([]),
    ];
    return [...new Set((rows as { id: string }[]).map(({ id }) => id))];
  }

  read(id: string): StoredTrace {
    const row = this.#get<
      Record<'fresh' | 'cut' | 'attempt', number> & Record<'spans' | 'verdicts' | 'task', string | null>
    >('trace', id);
    const { fresh = 0, cut = 0, attempt = 0, spans, verdicts, task } = row ?? {};
    return {
      id,
      fresh,
      cut: cut > 0,
      attempt,
      spans: JSON.parse(spans ?? '[]'),
      verdicts: JSON.parse(verdicts ?? '{}'),
      task: task ?? undefined,
    };
  }

  /** Spans that came while it was being scored keep it due. Without a score, it had no agent in it. */
  done({ id, fresh, attempt }: StoredTrace, scored: Scored | undefined): void {
    const { startedAt, outcome = null, verdicts = {}, gaps = [], recorded = [], task } = scored ?? {};
    const news = recorded.filter((kind) => !this.#recorded.has(kind));
    this.#database.transaction(() => {
      this.#query('done').run([
        fresh,
        attempt + (scored ? 1 : 0),
        startedAt ?? '',
        outcome,
        JSON.stringify(verdicts),
        id,
      ]);
      this.#query('dropGaps').run([id]);
      for (const { name, reason, until = null } of gaps) this.#query('addGap').run([id, name, reason, until]);
      for (const kind of news) this.#query('addRecorded').run([kind]);
      if (task !== undefined) this.#query('setTask').run([id, task]);
    })();
    for (const kind of news) this.#recorded.add(kind);
  }

  leftOut(): LeftOut[] {
    return this.#query('leftOut').all([]) as LeftOut[];
  }

  /** Drops the traces that still had no agent in them at this time. */
  forgetEmpty(beforeMs: number): void {
    const empty = `from traces where fresh = 0 and attempt = 0 and seenMs < ${beforeMs}`;
    this.#database.exec(`delete from spans where trace in (select id ${empty}); delete ${empty}`);
  }

  /** Whether each graded trace passed, from the earliest. */
  *passes(): Generator<boolean> {
    // In pages: a cursor that the reader leaves open would keep the log from ever being emptied.
    for (let after = ['', '']; ; ) {
      const rows = this.#query('outcomes').all(after) as Record<'startedAt' | 'id' | 'outcome', string>[];
      for (const { outcome } of rows) yield outcome === 'passed';
      const last = rows.at(-1);
      if (!last) return;
      after = [last.startedAt, last.id];
    }
  }

  counts(): Record<Scored['outcome'], number> {
    const rows = this.#query('counts').all([]) as { outcome: string; n: number }[];
    return {
      passed: 0,
      failed: 0,
      errored: 0,
      unscored: 0,
      ...Object.fromEntries(rows.map(({ outcome, n }) => [outcome, n])),
    };
  }

  close(): void {
    this.#database.exec('pragma wal_checkpoint(truncate)');
    this.#database.close();
  }

  #get<Row>(name: keyof typeof queries, ...parameters: (string | number)[]): Row | undefined {
    return this.#query(name).get(parameters) as Row | undefined;
  }

  #query(name: keyof typeof queries): ReturnType<Database['prepare']> {
    const statement = this.#statements.get(name) ?? this.#database.prepare(queries[name]);
    this.#statements.set(name, statement);
    return statement;
  }
}
