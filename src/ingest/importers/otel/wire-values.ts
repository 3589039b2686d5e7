import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { firstOf, flattened, numberOf, objectOf, objectsIn, unpacked } from './span.ts';

// The many spellings of an id, a time and an attribute.

/** In hexadecimal, from that, base64 or a decimal number. Null for none, which some tools write as zeros. */
export function idOf(value: Json | undefined, bytes: 8 | 16): string | null {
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

/** Milliseconds since 1970, from a date or from a count in any unit: no two units put it in the same century. */
export function timeOf(value: Json | undefined): number | null {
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
export function nanosOf(value: Json | undefined): number | null {
  const count = Number(value);
  return count > 0 && count < 2 ** 64 ? count / 1e6 : null;
}

/** From OTLP's and Jaeger's lists of pairs, or from a map. */
export function attributesOf(value: Json | undefined): JsonObject {
  const given = unpacked(value);
  if (!Array.isArray(given)) return flattened(objectOf(given));
  return Object.fromEntries(objectsIn(given).map((pair) => [String(pair.key), anyValue(pair.value)]));
}

/** OTLP's `AnyValue` as plain JSON. Jaeger's values are plain already. */
export function anyValue(value: Json | undefined): Json {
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
