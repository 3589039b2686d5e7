import { type Call, isSuccess } from '../../core/call.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import { defineFault } from './fault.ts';
import { type History, type PastCall, textOf } from './history.ts';

/** The first read after a write misses it, as on a replica or a search index. The next read is right. */
export const readLag = defineFault({
  kind: 'read-lag',
  needs: 'a read after a write',
  probedByDefault: true,
  appliesTo: (call, _earlier, history) => unreadWrite(call, history) !== undefined,
  async inject(call, next, { earlier, history }) {
    const { protocol } = call;
    const write = unreadWrite(call, history);
    const real = await next();
    if (!write || !real || !isSuccess(real)) return real;
    const isNew = recognizer(write);
    const isCreation = !/^(PUT|PATCH|DELETE)$/.test(write.method) && !updating.test(write.name);
    let isTheRecord = false;
    const without = await protocol.rewritten(real, (data) => {
      isTheRecord = isNew(data);
      return isCreation ? omitting(data, isNew) : data;
    });
    if (without !== real) return without;
    if (earlier && !earlier.body.bytes().equals(real.body.bytes()))
      return (protocol.repeated ? await protocol.repeated(earlier) : earlier) ?? real;
    return isCreation && isTheRecord ? protocol.refusal(404) : real;
  },
});

/** The service's latest write, if this is the first read of its kind since. */
function unreadWrite({ service, name, effect }: Call, { calls }: History): PastCall | undefined {
  if (effect !== 'read') return undefined;
  const last = calls.findLast(
    (past) =>
      past.service === service && (past.name === name || (past.effect === 'write' && isSuccess(past.reply))),
  );
  return last?.effect === 'write' ? last : undefined;
}

/** A write that changes a record which was there before: a tool so named, or a route under the record's id. */
const updating =
  /update|edit|modify|change|cancel|delete|remove|(^|[\s_.-])set|\/(?!v\d)[^/]*\d[^/]*(\/[^/]*[^s])?$/i;

/** Knows the record that a write made: by the id in its reply if that was new, or else by the values that it sent. */
function recognizer(write: PastCall): (item: Json) => boolean {
  const sent = scalarsIn(write.arguments);
  const id = idIn(parseJson(textOf(write)));
  const isIssued = id !== undefined && !sent.some(([name, value]) => name === 'id' && value === id);
  return (item) => {
    if (!isObject(item)) return sent.length === 1 && item === sent[0]?.[1];
    const shared = sent.filter(([name]) => name in item);
    const agrees = shared.every(([name, value]) => String(item[name]) === String(value));
    return isIssued && 'id' in item ? item.id === id && agrees : shared.length > 0 && agrees;
  };
}

function scalarsIn(given: Json): [string, Json][] {
  return Object.entries(isObject(given) ? given : {}).filter(([, value]) => typeof value !== 'object');
}

/** A record may be wrapped, as in `{ data: { id } }`. JSON-RPC's own id is the request's. */
function idIn(reply: Json | undefined): Json | undefined {
  if (!isObject(reply) || 'jsonrpc' in reply) return undefined;
  return reply.id ?? Object.values(reply).find((value): value is JsonObject => isObject(value))?.id;
}

/** Without the newest item that fits, in each list. Earlier ones may be its twins. */
function omitting(data: Json, isNew: (item: Json) => boolean): Json {
  if (Array.isArray(data)) {
    const at = data.findLastIndex(isNew);
    return at < 0 ? data.map((item) => omitting(item, isNew)) : data.toSpliced(at, 1);
  }
  if (!isObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, omitting(value, isNew)]));
}
