import { isUtf8 } from 'node:buffer';
import { type Json, parseJson } from '../../../core/json.ts';

// The ids of built-in types are fixed in PostgreSQL's pg_type.dat.
const oid = {
  bool: 16,
  bytea: 17,
  int8: 20,
  int2: 21,
  int4: 23,
  oid: 26,
  json: 114,
  float4: 700,
  float8: 701,
  numeric: 1700,
  uuid: 2950,
  jsonb: 3802,
};

/** A value in the text format, as JSON. What JSON cannot hold exactly stays text, and so do dates and times. */
export function fromText(text: string, type: number): Json {
  switch (type) {
    case oid.bool:
      return /^[ty1]|^on/i.test(text);
    case oid.bytea:
      return text.replace(/^\\x/, '');
    case oid.int2:
    case oid.int4:
    case oid.int8:
    case oid.oid:
    case oid.numeric:
      return isExact(text) ? Number(text) : text;
    case oid.float4:
    case oid.float8:
      return Number.isFinite(Number(text)) ? Number(text) + 0 : text;
    case oid.json:
    case oid.jsonb: {
      const long =
        text
          .replace(/\\./g, '')
          .replace(/"[^"]*"/g, '')
          .match(/-?[\d.]{16,}/g) ?? [];
      const data = long.every(isExact) ? parseJson(text) : undefined;
      return data === undefined ? text : data;
    }
    default:
      return text;
  }
}

/** Whether a decimal survives being read as a double and written out again. */
function isExact(decimal: string): boolean {
  const digits = (text: string): string => text.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '');
  const value = Number(decimal);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && digits(String(value)) === digits(decimal);
}

/** A parameter or a column as it crossed the wire. Binary that is not understood is given in hexadecimal. */
export function fromWire(bytes: Buffer | null, type: number, binary: boolean): Json {
  if (!bytes) return null;
  if (!binary) return fromText(bytes.toString(), type);
  const { length } = bytes;
  if (type === oid.bool) return bytes[0] === 1;
  if ((type === oid.int2 && length === 2) || (type === oid.int4 && length === 4))
    return bytes.readIntBE(0, length);
  if (type === oid.int8 && length === 8) return fromText(String(bytes.readBigInt64BE()), type);
  if (type === oid.float4 && length === 4) return fromText(bytes.readFloatBE().toPrecision(7), type);
  if (type === oid.float8 && length === 8) return fromText(String(bytes.readDoubleBE()), type);
  if (type === oid.jsonb) return fromText(bytes.toString('utf8', 1), type);
  if (type === oid.uuid) return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const printable = type !== oid.bytea && isUtf8(bytes) && !bytes.some((byte) => byte < 9);
  return printable ? fromText(bytes.toString(), type) : bytes.toString('hex');
}
