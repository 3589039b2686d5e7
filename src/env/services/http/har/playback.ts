import { stripIgnoredCharacters } from 'graphql';
import { Body, type HttpRequest, type Reply } from '../../../../core/call.ts';
import { fitsGlob, type Glob } from '../../../../core/glob.ts';
import { header, isEventStream } from '../../../../core/headers.ts';
import { isObject, type Json, type JsonObject, mapValues } from '../../../../core/json.ts';
import { REDACTED } from '../../../../core/secrets.ts';
import { some } from '../../../../core/text.ts';
import { emptyReply, withBody } from '../../../../gateway/protocols/content.ts';
import { httpProtocol, routeOf } from '../../../../gateway/protocols/http.ts';
import { readHttp } from '../../../../gateway/protocols/operations.ts';
import { Unanswerable } from '../stand-in.ts';
import type { Entry } from './file.ts';
import { isSecretField } from './secrets.ts';

/** What makes two requests the same. */
interface Asked {
  /** `POST /refunds` */
  route: string;
  /** For GraphQL and JSON-RPC, as in `mutation refundOrder`. No `ignore` lets one be answered as another. */
  operations: string;
  /** Its query's parameters and its body's fields. */
  fields: JsonObject;
}

interface Recorded extends Asked {
  entry: Entry;
  index: number;
  /** True for a write that worked. */
  changed: boolean;
}

/** A HAR file's requests, ready to be looked up. Every trial shares it. */
export class Recording {
  readonly calls: Recorded[];
  readonly #ignored: readonly string[];

  /** `ignored` are the fields that may differ from the recorded ones. */
  constructor(entries: readonly Entry[], ignored: readonly string[]) {
    this.#ignored = ignored;
    this.calls = entries.map((entry, index) => {
      const { pathname, search } = new URL(entry.url);
      const request = { ...entry, path: pathname + search };
      const changed = isWrite(request) && entry.status < 400;
      const { route, operations, fields } = askedIn(request);
      // JSON-RPC numbers its requests. A reply can be renumbered to match, unless it is a stream.
      if (fields.jsonrpc === '2.0' && 'id' in fields && !isEventStream(entry.replyHeaders))
        fields.id = REDACTED;
      return { route, operations, fields, entry, index, changed };
    });
  }

  hasRoute(request: HttpRequest): boolean {
    const asked = askedIn(request);
    return this.calls.some(({ route }) => fits(route, asked.route, 'name'));
  }

  /** Those that ask the same as this request. Throws if there is none. */
  like(request: HttpRequest): Recorded[] {
    const asked = askedIn(request);
    const onRoute = this.calls.filter(
      ({ route, operations }) => fits(route, asked.route, 'name') && operations === asked.operations,
    );
    const differing = onRoute.map((call) => this.#differences(call.fields, asked.fields));
    const same = onRoute.filter((_, at) => differing[at]?.length === 0);
    const [nearest] = differing.sort((a, b) => a.length - b.length);
    if (!nearest) throw new Unanswerable('it was not recorded. Record it too, or use "openapi" or "module".');
    if (asked.operations && nearest.includes('query'))
      throw new Unanswerable(
        'it was recorded only with another "query". Record this one too, or use "module".',
      );
    if (same.length === 0)
      throw new Unanswerable(
        `it was recorded only with another ${some(nearest.map((field) => `"${field}"`))}. Record this one too, or list under "ignore" the fields that do not matter.`,
      );
    const hosts = [...new Set(same.map(({ entry }) => new URL(entry.url).host))];
    if (hosts.length > 1)
      throw new Unanswerable(
        `it was recorded for ${some(hosts)}. Give the service one of them as its "host".`,
      );
    return same;
  }

  /** The fields that differ, at any depth. */
  #differences(recorded: Json | undefined, sent: Json | undefined, name = ''): string[] {
    if (this.#ignored.includes(name) || /idempoten/i.test(name)) return [];
    // The agent need not send a key that the recorded client did, or the same one.
    if (recorded === REDACTED || (recorded === undefined && isSecretField(name))) return [];
    if (isObject(recorded) && isObject(sent))
      return Object.keys({ ...recorded, ...sent }).flatMap((field) =>
        this.#differences(recorded[field], sent[field], field),
      );
    if (Array.isArray(recorded) && Array.isArray(sent) && recorded.length === sent.length)
      return recorded.flatMap((item, at) => this.#differences(item, sent[at], name));
    const isSame =
      typeof recorded === 'string' && typeof sent === 'string'
        ? fits(recorded, sent, 'text')
        : recorded === sent;
    return isSame ? [] : [name];
  }
}

/** One trial's place in a recording. A read gets the reply that was recorded after the writes that the trial has made. */
export class Playback {
  readonly #recording: Recording;
  readonly #played = new Set<Recorded>();

  constructor(recording: Recording) {
    this.#recording = recording;
  }

  answer(request: HttpRequest): Reply {
    if (isOptionalInMcp(request) && !this.#recording.hasRoute(request)) return emptyReply(405);
    const same = this.#recording.like(request);
    const choices = isWrite(request) ? same : this.#current(same);
    // A request that was recorded several times, as a poll is, gets each reply in turn and then the last again.
    const call = choices.find((each) => !this.#played.has(each)) ?? choices.at(-1);
    if (!call?.entry.replyBody)
      throw new Unanswerable('the file lacks the body of its reply. Export it again with content.');
    this.#played.add(call);
    const { status, replyHeaders: headers, replyBody } = call.entry;
    return withBody({ status, headers, body: Body.of('') }, replyBody);
  }

  /** Of the times that a read was recorded, those at which the service had had the same writes as now. */
  #current(same: readonly Recorded[]): Recorded[] {
    const [first, last] = [same[0], same.at(-1)];
    if (!first || !last) return [];
    // A write elsewhere may change this read too, which shows only if the read was recorded on both sides of it.
    const isBetween = ({ index }: Recorded): boolean => first.index < index && index < last.index;
    const writes = this.#recording.calls.filter(
      (call) => call.changed && (isBetween(call) || resourceOf(call) === resourceOf(first)),
    );
    const misfits = (read: Recorded): Recorded[] =>
      writes.filter((write) => this.#played.has(write) !== write.index < read.index);
    const ranked = same.map((read) => ({ read, writes: misfits(read) }));
    const sure = ranked.filter(({ writes }) =>
      writes.every((write) => resourceOf(write) !== resourceOf(first)),
    );
    const fewest = Math.min(...sure.map(({ writes }) => writes.length));
    if (sure.length > 0) return sure.filter(({ writes }) => writes.length === fewest).map(({ read }) => read);
    const write = misfits(last).find((each) => resourceOf(each) === resourceOf(first));
    const when = write && this.#played.has(write) ? 'before' : 'after';
    throw new Unanswerable(
      `it was recorded only ${when} ${write?.route}, which may change its reply. Record it on both sides of that call.`,
    );
  }
}

/** An MCP server may refuse to open a stream or to end a session. Clients do not wait for these, so recordings often lack them. */
function isOptionalInMcp({ method, headers }: HttpRequest): boolean {
  const isMcp = ['mcp-protocol-version', 'mcp-session-id'].some((name) => header(headers, name));
  return isMcp && ['GET', 'DELETE'].includes(method);
}

function isWrite(request: HttpRequest): boolean {
  const { effect } = readHttp(request);
  return effect === 'write' && !/^POST .*[/:]_?search$/.test(routeOf(request));
}

function askedIn(request: HttpRequest): Asked {
  const { arguments: given } = httpProtocol.read(request);
  const fields = isObject(given) ? { ...given } : {};
  // A client picks a new boundary for each form.
  const boundary = /boundary="?([^";]+)/i.exec(header(request.headers, 'content-type') ?? '')?.[1];
  if (boundary && typeof fields.body === 'string') fields.body = fields.body.replaceAll(boundary, '');
  const { operations = [] } = readHttp(request);
  const texts = operations.flatMap(({ type, arguments: own }) =>
    type === 'rpc' || type === 'persisted' ? [] : (own.query ?? []),
  );
  return {
    route: routeOf(request).replace(/(?<=[^ ])\/$/, ''),
    operations: operations.flatMap(({ type, fields }) => fields.map(({ name }) => `${type} ${name}`)).join(),
    fields: texts.length > 0 ? mapValues(fields, (value) => withoutLayout(value, texts)) : fields,
  };
}

/** The value with each of these GraphQL documents freed of its spaces, commas and comments. */
function withoutLayout(value: Json, documents: readonly Json[]): Json {
  if (typeof value === 'string') return documents.includes(value) ? stripIgnoredCharacters(value) : value;
  if (Array.isArray(value)) return value.map((item) => withoutLayout(item, documents));
  return isObject(value) ? mapValues(value, (item) => withoutLayout(item, documents)) : value;
}

/** Anything may stand where a secret was taken out. */
function fits(recorded: string, sent: string, any: 'name' | 'text'): boolean {
  if (!recorded.includes(REDACTED)) return recorded === sent;
  return fitsGlob(
    recorded.split(REDACTED).flatMap((text, at): Glob => (at === 0 ? [text] : [{ any }, text])),
    sent,
  );
}

/** `orders` for `/api/v1/orders/17/refunds`, with its host. */
function resourceOf({ entry }: Recorded): string {
  const { host, pathname } = new URL(entry.url);
  return `${host} ${pathname.split('/').find((segment) => !/^(api|rest|v?\d[\w.-]*|)$/i.test(segment))}`;
}
