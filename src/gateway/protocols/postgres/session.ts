import type { Meaning, Protocol } from '../../../core/call.ts';
import type { Json } from '../../../core/json.ts';
import { bytesOf } from '../frames.ts';
import { Fields, type Message } from './messages.ts';
import { type Column, columnsIn, fromWire, postgresProtocol } from './protocol.ts';
import { type Action, actionsOf, type Prepared } from './sql.ts';

type Statement = { sql: string; types: number[]; columns?: Column[] };
type Portal = { sql: string; parameters: Json[]; columns?: Column[] };

/** `SELECT refund(1)` can write. The server's own `pg_` functions and its aggregates are left out. */
const functionCall = /\b(?!pg_|(count|sum|avg|min|max|generate_series)\()\w+\(/i;

/** What one connection has prepared and begun, which gives each of its requests a meaning. */
export class Session {
  readonly #statements = new Map<string, Statement>();
  readonly #portals = new Map<string, Portal>();
  readonly #prepared: Prepared = new Map();
  #inTransaction = false;
  /** The writes of the open transaction, by name. */
  readonly #uncommitted = new Set<string>();
  #failed = false;
  /** True after an error in the extended protocol, when the server ignores everything up to the next Sync. */
  skipping = false;

  /** Reads the messages of one request: a Query, or those around at most one Execute. `body` is safe to record. */
  asked(request: readonly Message[]): { protocol: Protocol; body: Buffer; mayWrite: boolean } {
    const run = request.flatMap((message) => this.#note(message) ?? [])[0];
    const actions = run ? actionsOf(run.sql, this.#prepared) : [];
    const committed = this.#committed(actions, 'QS'.includes(request.at(-1)?.type ?? 'H'));
    const commits = committed.length > 0;
    const sql = run?.sql ?? this.#parsedIn(request);
    const shown = sql && withoutPasswords(sql);
    const names = [...new Set(actions.map(({ name }) => name))];
    // A Sync of its own commits what was executed before it.
    const isAction = names.length > 0 || commits;
    const meaning: Meaning = {
      kind: isAction ? 'tool' : 'session',
      name: names.join('; ') || (commits ? 'COMMIT' : sql && !run ? 'prepare' : 'sync'),
      effect: commits ? 'write' : actions.every(({ does }) => does === 'read') ? 'read' : 'none',
      arguments: shown === undefined ? {} : { sql: shown, parameters: run?.parameters ?? [] },
      ...(commits && (names.length === 0 || names.includes('COMMIT')) && { commits: committed }),
    };
    const controls = actions.some(({ name, does }) => name === 'ROLLBACK TO' || !/read|write/.test(does));
    return {
      protocol: postgresProtocol(meaning, { controlsTransaction: controls, columns: run?.columns }),
      body: shown === sql ? bytesOf(request) : Buffer.from(shown ?? ''),
      mayWrite: !this.#inTransaction && functionCall.test(run?.sql ?? ''),
    };
  }

  answered(request: readonly Message[], reply: readonly Message[]): void {
    const described = request.filter(
      ({ type, body }) => type === 'D' && body.toString('latin1', 0, 1) === 'S',
    );
    for (const [at, message] of reply.entries()) {
      if (message.type === 't') {
        const statement = this.#statements.get(described.shift()?.body.subarray(1, -1).toString() ?? '');
        const fields = new Fields(message);
        const next = reply[at + 1];
        if (statement) statement.types = fields.list(() => fields.int32());
        if (statement && next?.type === 'T') statement.columns = columnsIn(next);
      } else if (message.type === 'E') this.skipping = true;
      else if (message.type === 'Z') {
        const status = message.body.toString();
        this.skipping = false;
        this.#inTransaction = status !== 'I';
        this.#failed = status === 'E';
        if (!this.#inTransaction) this.#uncommitted.clear();
      }
    }
  }

  /** Gives what the message runs, if it runs anything. */
  #note(message: Message): Portal | undefined {
    const fields = new Fields(message);
    if (message.type === 'Q') return { sql: fields.text(), parameters: [] };
    if (message.type === 'E') return this.#portals.get(fields.text()) ?? { sql: 'FETCH', parameters: [] };
    if (message.type === 'P') {
      this.#statements.set(fields.text(), { sql: fields.text(), types: fields.list(() => fields.int32()) });
    } else if (message.type === 'B') {
      const [portal, name] = [fields.text(), fields.text()];
      const { sql, types, columns }: Statement = this.#statements.get(name) ?? {
        sql: `EXECUTE ${name}`,
        types: [],
      };
      const binaryParameter = formatsIn(fields);
      const parameters = fields.list((at) => fromWire(fields.value(), types[at] ?? 0, binaryParameter(at)));
      const binaryColumn = formatsIn(fields);
      this.#portals.set(portal, {
        sql,
        parameters,
        columns: columns?.map((column, at) => ({ ...column, binary: binaryColumn(at) })),
      });
    }
    return undefined;
  }

  #parsedIn(request: readonly Message[]): string | undefined {
    const parse = request.find(({ type }) => type === 'P');
    return parse && this.#statements.get(new Fields(parse).text())?.sql;
  }

  /** The writes that are committed by the end of this request, if none of it fails. */
  #committed(actions: readonly Action[], syncs: boolean): string[] {
    const committed: string[] = [];
    for (const { name, does } of actions) {
      if (does === 'write') this.#uncommitted.add(name);
      else if (does === 'begin') this.#inTransaction = true;
      else if (does !== 'read') {
        if (does === 'commit' && !this.#failed) committed.push(...this.#uncommitted);
        this.#uncommitted.clear();
        this.#inTransaction = this.#failed = false;
      }
    }
    if (syncs && !this.#inTransaction) committed.push(...this.#uncommitted);
    return this.skipping ? [] : [...new Set(committed)];
  }
}

/** Whether the value at a position is binary. A single format stands for all. */
function formatsIn(fields: Fields): (at: number) => boolean {
  const formats = fields.list(() => fields.int16());
  return (at) => (formats[at] ?? formats[0]) === 1;
}

function withoutPasswords(sql: string): string {
  return /\b(alter|create)\s+(role|user)\b/i.test(sql)
    ? sql.replace(/(\bpassword\s*e?)('[^']*')+/gi, "$1'[redacted]'")
    : sql;
}
