import { isUtf8 } from 'node:buffer';
import { Body, isSuccess, type Meaning, type Protocol, type Reply } from '../../../core/call.ts';
import { type Json, parseJson } from '../../../core/json.ts';
import { count } from '../../../core/text.ts';
import { connectionFaults, framesIn, refusalFaults, undamaged } from '../frames.ts';
import { cutMessage, errorMessage, errorText, Fields, type Message } from './messages.ts';

const rowsShown = 50;

export interface Column {
  name: string;
  type: number;
  binary: boolean;
}

interface Context {
  controlsTransaction?: boolean;
  /** Of a statement that was described earlier, and whose rows therefore come bare. */
  columns?: readonly Column[];
}

/** The protocol for one request, whose meaning depends on what the connection has seen before it. */
export function postgresProtocol(
  meaning: Meaning,
  { controlsTransaction, columns = [] }: Context = {},
): Protocol {
  return {
    ...undamaged,
    read: () => meaning,
    faults: [...connectionFaults, ...refusalFaults],
    result: (reply) => resultOf(reply, columns),
    finished: async (reply) => isSuccess(reply),
    // Any statement can run out of memory. BEGIN, COMMIT and ROLLBACK hardly do, but the server can be shut down under them.
    refusal: (status) =>
      status === 503 || controlsTransaction
        ? fatal(status, '57P01', 'terminating connection due to administrator command')
        : { status, headers: [], body: Body.of(errorMessage('ERROR', '53200', 'out of memory')) },
  };
}

/** An error after which the connection closes. */
export function fatal(status: number, code: string, text: string): Reply {
  return { status, headers: [], body: Body.of(errorMessage('FATAL', code, text), 'cut') };
}

/** Reads a RowDescription. */
export function columnsIn(message: Message): Column[] {
  const fields = new Fields(message);
  return fields.list(() => {
    const name = fields.text();
    const rest = fields.bytes(18);
    return { name, type: rest.readInt32BE(6), binary: rest.readInt16BE(16) === 1 };
  });
}

/** A line for each row, then the command's tag or its error. */
function resultOf({ body }: Reply, described: readonly Column[]): string | undefined {
  const lines: string[] = [];
  let columns = described;
  let rows = 0;
  for (const message of framesIn(body.bytes(), cutMessage)) {
    const fields = new Fields(message);
    if (message.type === 'T') columns = columnsIn(message);
    else if (message.type === 'D' && ++rows <= rowsShown) {
      const row = fields.list((at) =>
        fromWire(fields.value(), columns[at]?.type ?? 0, columns[at]?.binary ?? true),
      );
      const labelled = Object.fromEntries(columns.map(({ name }, at) => [name, row[at]]));
      lines.push(JSON.stringify(Object.keys(labelled).length === row.length ? labelled : row));
    } else if (message.type === 'd' && ++rows <= rowsShown) lines.push(message.body.toString().trimEnd());
    else if ('CEs'.includes(message.type)) {
      if (rows > rowsShown) lines.push(`… ${count(rows - rowsShown, 'more row')}`);
      if (message.type !== 's') lines.push(message.type === 'C' ? fields.text() : errorText(message));
      rows = 0;
    }
  }
  return lines.join('\n') || undefined;
}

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
