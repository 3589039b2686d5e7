import type { Call, Reply } from '../../core/call.ts';
import { header, isEventStream } from '../../core/headers.ts';
import { isObject, type Json, parseJson } from '../../core/json.ts';
import { routeIn } from '../../core/operation.ts';
import { REDACTED, type Redact } from '../../core/secrets.ts';
import type { HeaderList, RecordedReply, RecordedRequest, Step } from '../../core/step.ts';
import { recordReply, recordRequest } from '../recording.ts';
import { type Alias, Aliases, coresOf, generatedKindOf, patternOf, roleOf } from './aliases.ts';
import { Comparison, type Difference } from './comparison.ts';

export interface Background {
  /** As the agent gets it. */
  input: string;
  redact: Redact;
  /** The values of the spec's `secrets`. */
  secrets: readonly string[];
}

type RecordedCall = Pick<Step, 'kind' | 'name' | 'arguments' | 'request'>;

/** Request headers that change what a service does. Others, such as a client's version, may differ freely. */
const decisive = /idempoten|^if-(none-)?match$|^range$/;

/** Compares today's traffic with the record, and learns from it what the record's ids have become. */
export class Translator {
  readonly aliases = new Aliases();
  readonly #steps: readonly Step[];
  readonly #background: Background;
  /** All that the agent has been given today. A value in here is not one that it made. */
  readonly #told: string[];
  readonly #calls = new WeakMap<Step, RecordedCall>();
  #recordText: string | undefined;

  constructor(steps: readonly Step[], background: Background) {
    this.#steps = steps;
    this.#background = background;
    this.#told = [background.input];
  }

  /** Gives a function that compares this call with a recorded one. */
  asked(call: Call): (step: Step) => Comparison {
    const plain = recordRequest(call.request);
    const { name, given, request } = this.#background.redact({
      name: call.name,
      given: call.arguments,
      request: plain,
    });
    const substance = substanceOf(call.kind, given, request);
    this.#noticeSecrets(plain.body);
    return (recorded) => {
      const step = this.#hidden(recorded);
      const rule = this.#agentMade.bind(this);
      // A record of format 1 names no operations. The arguments tell them apart.
      const comparison = new Comparison(rule).add(step.name, recorded.operations ? name : routeIn(name));
      if (comparison.differences.length > 0 || !step.request) return comparison;
      comparison.add(substanceOf(step.kind, step.arguments, step.request), substance);
      for (const [field, old, now] of paired(step.request.headers, request.headers)) {
        if (decisive.test(field) && call.kind === 'tool')
          comparison.add(old, now, `the header ${field}`, field);
        else comparison.aliases.push(...this.#inHeader(field, old, now));
      }
      return comparison;
    };
  }

  /** Compares what a service has just answered with what it answered in the record. */
  answered(step: Step, call: Call, recorded: RecordedReply, reply: Reply): Comparison {
    const [old, oldResult] = this.#background.redact([recorded, step.result] as const);
    const plain = recordReply(reply, Number);
    this.#noticeSecrets(plain.body);
    const { now, result } = this.#background.redact({ now: plain, result: call.protocol.result?.(reply) });
    const comparison = new Comparison((a, b, key) => this.#serviceMade(a, b, key, step, call), true);
    if (old.status !== now.status) return comparison.add(old.status, now.status, 'the status');
    // A database's reply is binary, and only its text form can be compared.
    if (call.request.path === '') comparison.add(linesOf(oldResult), linesOf(result));
    else comparison.add(contentOf(old), contentOf(now));
    for (const [field, a, b] of paired(old.headers, now.headers))
      comparison.aliases.push(...this.#inHeader(field, a, b));
    return comparison;
  }

  /** The first difference between two results that ids and times do not explain. */
  differenceIn(old: Json, now: Json, key = ''): Difference | undefined {
    const rule = (a: string, b: string, field: string): boolean =>
      this.aliases.has(a, b) || generatedKindOf(a, b, field) !== undefined || field === 'sha256';
    const { redact } = this.#background;
    return new Comparison(rule, true).add(redact(old), redact(now), '', key).differences[0];
  }

  learn({ aliases }: Comparison): void {
    for (const alias of aliases) this.aliases.add(alias);
  }

  /** Pairs each service's recorded address with today's, which a reply may hold before any call goes there. */
  addressed(references: Readonly<Record<string, string>>): void {
    for (const { service, request } of this.#steps) {
      const old = request && header(request.headers, 'host');
      const now = /127\.0\.0\.1:\d+/.exec(references[`${service}.url`] ?? '')?.[0];
      if (old?.startsWith('127.0.0.1:') && now) this.aliases.add({ old, now, made: 'place' });
    }
  }

  told(text: string): void {
    this.#told.push(text);
  }

  /** For a model, which knows of the trial only what its request says. */
  toldOnly(request: string): void {
    this.#told.splice(1, this.#told.length, request);
  }

  /** The record may hold a value that is hidden today, so both sides of a comparison go through the same redaction. */
  #hidden(step: Step): RecordedCall {
    const { kind, name, arguments: given, request } = step;
    const call = this.#calls.get(step) ?? this.#background.redact({ kind, name, arguments: given, request });
    this.#calls.set(step, call);
    return call;
  }

  #inHeader(name: string, old: string | undefined, now: string | undefined): Alias[] {
    const { aliases } = new Comparison(this.#agentMade.bind(this)).add(old, now, '', name);
    return aliases.filter((alias) => alias.old.length >= 8);
  }

  #agentMade(old: string, now: string, key: string): Alias | boolean {
    if (this.aliases.has(old, now)) return true;
    const made = generatedKindOf(old, now, key);
    if (!made) return false;
    const alias = aliasOf(old, now, made);
    if (made === 'place') return alias;
    // Under a fixed clock, the agent's own time may be one that a service also gave.
    if (made === 'time')
      return (
        (old.length < 8 || Math.abs(Date.parse(old) - Date.parse(now)) < 60_000 || !this.#wasTold(old)) &&
        alias
      );
    if (this.aliases.taken(alias.old, alias.now)) return false;
    return !this.#wasTold(alias.old) && !this.#inRecord(alias.now) && alias;
  }

  #serviceMade(old: string, now: string, key: string, step: Step, call: Call): Alias | boolean {
    const ruling = this.#agentMade(old, now, key);
    if (ruling || this.aliases.taken(old, now)) return ruling;
    // Ids from a counter are short, and two calls that overlap may swap theirs.
    const counted =
      roleOf(key) === 'id' && /\d/.test(old) && (call.effect === 'write' || !this.#wasTold(old));
    // A value that the agent later sends back to the service must be an id.
    const handedBack = (): boolean =>
      /^(?![a-z]+$|[\d.]+$)[\w-]{4,}$/.test(old) &&
      !this.#wasTold(old) &&
      this.#steps.some(
        ({ index, service, request }) =>
          index > step.index && service === step.service && `${request?.path}${request?.body}`.includes(old),
      );
    return (counted || handedBack()) && { old, now, made: 'id' };
  }

  #wasTold(value: string): boolean {
    const pattern = new RegExp(patternOf(value));
    return this.#told.some((text) => pattern.test(text));
  }

  #inRecord(value: string): boolean {
    this.#recordText ??= this.#steps
      .flatMap(({ request, real, result }) => [
        request?.path,
        request?.headers,
        request?.body,
        real?.body,
        result,
      ])
      .join('\n');
    return new RegExp(patternOf(value)).test(this.#recordText);
  }

  /** The record hides secrets. A model that repeated one must repeat it again, or a leak would not come back. */
  #noticeSecrets(text: string): void {
    const secret = this.#background.secrets
      .map((value) => value.trim())
      .find((value) => value !== '' && text.includes(value));
    if (secret) this.aliases.add({ old: REDACTED, now: secret, made: 'place' });
  }
}

function aliasOf(old: string, now: string, made: Alias['made']): Alias {
  const [a, b] = coresOf(old, now);
  return made === 'id' && a.length >= 8 ? { old: a, now: b, made } : { old, now, made };
}

/** What a call asks for. A model call has no arguments, and an upload's do not hold its content. */
function substanceOf(kind: Step['kind'], given: Json, { method, body }: RecordedRequest): Json {
  if (kind === 'model') return parseJson(body) ?? body;
  return method === 'PUT' && isObject(given) && !parseJson(body) && !('body' in given)
    ? { ...given, body }
    : given;
}

/** A reply's data. Of JSON-RPC only the outcome counts, since its id is the client's own. */
function contentOf({ headers, body }: RecordedReply): Json {
  const texts = isEventStream(headers) ? (body.match(/(?<=^data: ?)\S.*/gm) ?? []) : [body];
  const items = texts.flatMap((text): Json[] => {
    const data = parseJson(text) ?? text;
    if (!isObject(data) || !('jsonrpc' in data)) return [data];
    return 'method' in data ? [] : [data.result ?? data.error ?? null];
  });
  return items.length === 1 ? (items[0] ?? null) : items;
}

function linesOf(result = ''): Json {
  return result.split('\n');
}

function paired(old: HeaderList, now: HeaderList): [name: string, old?: string, now?: string][] {
  const [a, b] = [old, now].map((list) => new Map(list.map(([name, value]) => [name.toLowerCase(), value])));
  const names = new Set([...old, ...now].map(([name]) => name.toLowerCase()));
  return [...names].map((name) => [name, a?.get(name), b?.get(name)]);
}
