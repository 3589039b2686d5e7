import { createHash } from 'node:crypto';
import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import {
  firstOf,
  flattened,
  numberOf,
  objectOf,
  objectsIn,
  type Span,
  type SpanEvent,
  textOf,
  unpacked,
} from './span.ts';

/** Where exports keep their spans and log records: OTLP, Tempo, Jaeger and Phoenix, and plain lists. */
const containers = [
  ...['resourceSpans', 'resource_spans', 'scopeSpans', 'scope_spans', 'instrumentationLibrarySpans', 'spans'],
  ...['resourceLogs', 'resource_logs', 'scopeLogs', 'scope_logs', 'logRecords', 'log_records'],
  ...['batches', 'trace', 'traces', 'result', 'data'],
];

/** Both bits of a span's `flags` that say its parent is in another process. */
const REMOTE_PARENT = 0x300;

/** Every span in a request, an export or a part of one. Null stands for a span that has no usable ids. */
export function* spansIn(value: Json | undefined): Generator<Span | null> {
  if (Array.isArray(value)) for (const item of value) yield* spansIn(item);
  if (!isObject(value)) return;
  const inner = containers.filter((key) => typeof value[key] === 'object' && value[key] !== null);
  for (const key of inner) yield* spansIn(value[key]);
  if (inner.length > 0) return;
  if (firstOf(value, 'name', 'operationName') !== undefined) yield spanOf(value);
  else if (firstOf(value, ...startKeys) !== undefined) yield spanOf(value);
  else yield* logIn(value);
}

const startKeys = ['startTimeUnixNano', 'start_time_unix_nano'];

function spanOf(raw: JsonObject): Span | null {
  const context = { ...raw, ...objectOf(firstOf(raw, 'context', 'spanContext', '_spanContext')) };
  const traceId = idOf(firstOf(context, 'traceId', 'trace_id', 'traceID', 'context.trace_id'), 16);
  const spanId = idOf(firstOf(context, 'spanId', 'span_id', 'spanID', 'context.span_id', 'id'), 8);
  if (!traceId || !spanId) return null;
  const attributes = {
    ...attributesOf(firstOf(raw, 'attributes', 'tags', 'span_attributes')),
    ...columnsOf(raw),
  };
  const events = objectsIn(firstOf(raw, 'events', 'span_events', 'logs')).map(eventOf);
  const parent = objectOf(firstOf(raw, 'parent', 'parentSpanContext') ?? objectsIn(raw.references)[0]);
  const parentId = idOf(
    firstOf(raw, 'parentSpanId', 'parent_span_id', 'parentSpanID', 'parent_id', 'parentId') ??
      firstOf(parent, 'span_id', 'spanId', 'spanID'),
    8,
  );
  const startMs =
    nanosOf(firstOf(raw, ...startKeys)) ?? timeOf(firstOf(raw, 'start_time', 'startTime', 'timestamp'));
  // Jaeger, Zipkin and the JavaScript SDK's console exporter all give a duration in microseconds.
  const micros = numberOf(raw, 'duration');
  const isClient = isOtlp(raw) ? raw.kind === 3 : false;
  return {
    traceId,
    spanId,
    parentId,
    entry: !parentId || ((numberOf(raw, 'flags') ?? 0) & REMOTE_PARENT) === REMOTE_PARENT,
    kind: isClient || /client$/i.test(String(raw.kind ?? attributes['span.kind'])) ? 'client' : 'other',
    name: textOf(raw, 'name', 'operationName') ?? '',
    startMs,
    endMs:
      nanosOf(firstOf(raw, 'endTimeUnixNano', 'end_time_unix_nano')) ??
      timeOf(firstOf(raw, 'end_time', 'endTime')) ??
      (startMs === null || micros === undefined ? null : startMs + micros / 1000),
    error: errorOf(raw, attributes, events),
    attributes,
    events,
  };
}

/** The SDKs number the kinds of span from 0, and OTLP from 1. */
function isOtlp(raw: JsonObject): boolean {
  return startKeys.some((key) => key in raw);
}

/** Phoenix gives the kind beside the attributes, and in a saved data frame each attribute is a column. */
function columnsOf(raw: JsonObject): JsonObject {
  const columns = Object.entries(raw).flatMap(([key, value]) =>
    key.startsWith('attributes.') && value !== null ? [[key.slice('attributes.'.length), value]] : [],
  );
  const isOwnKind = /^(LLM|TOOL|AGENT|CHAIN|EMBEDDING|RETRIEVER|EVALUATOR)$/.test(String(raw.span_kind));
  return Object.fromEntries(isOwnKind ? [...columns, ['openinference.span.kind', raw.span_kind]] : columns);
}

function eventOf(raw: JsonObject): SpanEvent {
  const attributes = attributesOf(firstOf(raw, 'attributes', 'fields'));
  const body = isObject(raw.body) && Object.keys(raw.body).some((key) => /(V|_v)alue$/.test(key));
  return {
    name: textOf(raw, 'name', 'eventName', 'event_name') ?? textOf(attributes, 'event.name', 'event') ?? '',
    attributes: { ...attributes, ...objectOf(unpacked(body ? anyValue(raw.body) : raw.body)) },
  };
}

function errorOf(raw: JsonObject, attributes: JsonObject, events: readonly SpanEvent[]): string | null {
  const all = { ...attributes, ...raw, ...objectOf(raw.status) };
  const code = textOf(all, 'code', 'status_code', 'otel.status_code', 'status') ?? '';
  if (!/^2$|error$/i.test(code) && textOf(attributes, 'error') !== 'true' && !attributes['error.type'])
    return null;
  const thrown = events.find(({ name }) => name === 'exception')?.attributes ?? {};
  return (
    textOf(all, 'message', 'description', 'status_message', 'otel.status_description') ??
    textOf({ ...attributes, ...thrown }, 'exception.message', 'error.type') ??
    'the span ended in an error'
  );
}

/** The conventions send messages and evaluations as log records. Any other record is passed over. */
function* logIn(raw: JsonObject): Generator<Span> {
  const event = eventOf(raw);
  const traceId = idOf(firstOf(raw, 'traceId', 'trace_id'), 16);
  if (!traceId || !event.name.startsWith('gen_ai.')) return;
  const parentId = idOf(firstOf(raw, 'spanId', 'span_id'), 8);
  const time = (...keys: string[]): number | null => nanosOf(firstOf(raw, ...keys));
  const atMs =
    time('timeUnixNano', 'time_unix_nano') ?? time('observedTimeUnixNano', 'observed_time_unix_nano');
  // A record has no id. One from its content lets a second copy be known.
  const spanId = createHash('sha256')
    .update(JSON.stringify([parentId, atMs, event]))
    .digest('hex')
    .slice(0, 16);
  const rest = { name: event.name, error: null, attributes: {}, events: [event] };
  yield { traceId, spanId, parentId, entry: false, kind: 'log', startMs: atMs, endMs: atMs, ...rest };
}

// The many spellings of an id, a time and an attribute.

/** In hexadecimal, from that, base64 or a decimal number. Null for none, which some tools write as zeros. */
function idOf(value: Json | undefined, bytes: 8 | 16): string | null {
  if (typeof value !== 'string' && typeof value !== 'number') return null;
  const hex = hexOf(value, bytes);
  return /^0*$/.test(hex) ? null : hex;
}

function hexOf(value: string | number, bytes: number): string {
  const digits = bytes * 2;
  const padded = (hex: string): string => hex.toLowerCase().padStart(digits, '0');
  if (typeof value === 'number') return padded(BigInt(Math.trunc(value)).toString(16));
  if (/^\d+$/.test(value) && value.length > digits) return padded(BigInt(value).toString(16));
  // Jaeger and Tempo drop leading zeros.
  if (/^(0x)?[\da-f]*$/i.test(value)) return padded(value.replace(/^0x/i, ''));
  const decoded = Buffer.from(value, 'base64');
  return value.endsWith('=') && decoded.length === bytes ? decoded.toString('hex') : value;
}

/** Milliseconds since 1970, from a date or from a number. The number's size shows its unit. */
function timeOf(value: Json | undefined): number | null {
  // The JavaScript SDK's [seconds, nanoseconds].
  if (Array.isArray(value)) return timeOf(Number(value[0]) * 1e3 + Number(value[1]) / 1e6);
  if (typeof value === 'string' && Number.isNaN(Number(value))) {
    const zoned = /(Z|[+-]\d\d:?\d\d)$/i.test(value) ? value : `${value}Z`;
    const belowMs = Number(`0.${/\.\d{3}(\d+)/.exec(value)?.[1] ?? 0}`);
    return Date.parse(zoned) + belowMs || null;
  }
  const count = Number(value);
  if (!(count > 0 && count < 2 ** 64)) return null;
  if (count > 1e17) return count / 1e6;
  if (count > 1e14) return count / 1e3;
  return count > 1e11 ? count : count * 1e3;
}

/** OTLP's are nanoseconds by definition, however small. */
function nanosOf(value: Json | undefined): number | null {
  const count = Number(value);
  return count > 0 && count < 2 ** 64 ? count / 1e6 : null;
}

/** From OTLP's and Jaeger's lists of pairs, or from a map. */
function attributesOf(value: Json | undefined): JsonObject {
  const given = unpacked(value);
  if (!Array.isArray(given)) return flattened(objectOf(given));
  return Object.fromEntries(objectsIn(given).map((pair) => [String(pair.key), anyValue(pair.value)]));
}

/** OTLP's `AnyValue` as plain JSON. Jaeger's values are plain already. */
function anyValue(value: Json | undefined): Json {
  if (!isObject(value)) return value ?? null;
  const list = firstOf(value, 'arrayValue', 'array_value');
  if (list) return objectsIn(objectOf(list).values).map(anyValue);
  const map = firstOf(value, 'kvlistValue', 'kvlist_value');
  if (map) return attributesOf(objectOf(map).values);
  return (
    numberOf(value, 'intValue', 'int_value', 'doubleValue', 'double_value') ??
    firstOf(value, 'stringValue', 'string_value', 'boolValue', 'bool_value', 'bytesValue', 'bytes_value') ??
    null
  );
}
