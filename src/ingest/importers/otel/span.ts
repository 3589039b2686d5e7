import { isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';

export interface SpanEvent {
  name: string;
  attributes: JsonObject;
}

/** A span in one shape, whichever tool wrote it. Plain JSON. */
export interface Span {
  /** Ids are in lower-case hexadecimal, unless the source made up ids of another kind. */
  traceId: string;
  spanId: string;
  parentId: string | null;
  /** True if nothing above it is to be expected: it has no parent, or one in another process. */
  entry: boolean;
  /** `log` is a log record, whose one event belongs to its parent. */
  kind: 'client' | 'log' | 'other';
  name: string;
  /** Milliseconds since 1970. */
  startMs: number | null;
  endMs: number | null;
  /** Null unless it ended in an error. */
  error: string | null;
  attributes: JsonObject;
  events: SpanEvent[];
}

/** The first of these keys that has a value. */
export function firstOf(record: JsonObject, ...keys: readonly string[]): Json | undefined {
  return keys.map((key) => record[key]).find((value) => value !== undefined && value !== null);
}

export function textOf(record: JsonObject, ...keys: readonly string[]): string | undefined {
  const value = firstOf(record, ...keys);
  return value === '' || typeof value === 'object' ? undefined : value?.toString();
}

/** OTLP's JSON spells a 64-bit integer as text. */
export function numberOf(record: JsonObject, ...keys: readonly string[]): number | undefined {
  const value = Number(textOf(record, ...keys));
  return Number.isFinite(value) ? value : undefined;
}

/** Most SDKs take only plain values as attributes, so structures travel as JSON text. */
export function unpacked(value: Json | undefined): Json | undefined {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

export function objectsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter((item) => isObject(item)) : [];
}

export function objectOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** The list that was flattened into `PREFIX.0.a`, `PREFIX.0.b`, `PREFIX.1.a`. Each item keeps the rest of its keys. */
export function listAt(record: JsonObject, prefix: string): JsonObject[] {
  const items = new Map<number, [string, Json][]>();
  for (const [key, value] of Object.entries(record)) {
    if (!key.startsWith(prefix)) continue;
    const [, index, rest] = /^\.(\d+)\.(.+)$/.exec(key.slice(prefix.length)) ?? [];
    if (rest) items.set(Number(index), [...(items.get(Number(index)) ?? []), [rest, value]]);
  }
  if (items.size === 0) return objectsIn(unpacked(record[prefix])).map((item) => flattened(item));
  return [...items].sort(([a], [b]) => a - b).map(([, entries]) => Object.fromEntries(entries));
}

/** `{ llm: { model_name } }` as `llm.model_name`, for exports that nest what the conventions keep flat. */
export function flattened(record: JsonObject, prefix = ''): JsonObject {
  return Object.fromEntries(
    Object.entries(record).flatMap(([key, value]) =>
      isObject(value) && !/(^|\.)(arguments|args|result|value|parameters)$/.test(key)
        ? Object.entries(flattened(value, `${prefix}${key}.`))
        : [[prefix + key, value]],
    ),
  );
}
