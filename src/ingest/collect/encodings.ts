import type { Reader, Type } from 'protobufjs';
import type { Json } from '../../core/json.ts';

// The fields that are read here, with their numbers from opentelemetry-proto. A decoder skips all others.
const schema = `
  syntax = "proto3";
  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5; int32 kind = 6;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8; repeated Pair attributes = 9;
    repeated Event events = 11; Status status = 15; fixed32 flags = 16;
  }
  message Event { string name = 2; repeated Pair attributes = 3; }
  message Status { string message = 2; int32 code = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { repeated Record logRecords = 2; }
  message Record {
    fixed64 timeUnixNano = 1; Value body = 5; repeated Pair attributes = 6; bytes traceId = 9; bytes spanId = 10;
    fixed64 observedTimeUnixNano = 11; string eventName = 12;
  }

  message Pair { string key = 1; Value value = 2; }
  message Value {
    oneof value {
      string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
      List arrayValue = 5; Pairs kvlistValue = 6; bytes bytesValue = 7;
    }
  }
  message List { repeated Value values = 1; }
  message Pairs { repeated Pair values = 1; }

  message Reply { Partial partialSuccess = 1; }
  message Partial { int64 rejectedSpans = 1; string errorMessage = 2; }
  message Refusal { string message = 2; }
`;

export type Signal = 'traces' | 'logs';

/** One of the two encodings of OTLP over HTTP. */
export interface Encoding {
  contentType: string;
  /** How many values `decode` would make. */
  count(signal: Signal, bytes: Buffer): number;
  /** Throws if the bytes are no such request. */
  decode(signal: Signal, bytes: Buffer): Json;
  encode(type: 'Reply' | 'Refusal', message: object): Uint8Array;
}

export async function protobufEncoding(): Promise<Encoding> {
  const { default: protobuf } = await import('protobufjs');
  const { root } = protobuf.parse(schema);
  return {
    contentType: 'application/x-protobuf',
    count: (signal, bytes) => valuesInProtobuf(root.lookupType(signal), protobuf.Reader.create(bytes)),
    decode(signal, bytes) {
      const type = root.lookupType(signal);
      return type.toObject(type.decode(bytes), { longs: String, bytes: String });
    },
    encode: (type, message) => root.lookupType(type).encode(message).finish(),
  };
}

// A value of two bytes on the wire takes about a hundred once decoded, so a request's values are counted first.

const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

/** How many values JSON text holds, or a few more. */
export function valuesInJson(bytes: Uint8Array): number {
  let [values, quoted] = [1, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) quoted = !quoted;
    else if (quoted) at += Number(byte === BACKSLASH);
    else if (byte === COMMA || byte === BRACE || byte === BRACKET) values++;
  }
  return values;
}

/** How many fields of this type, and of the messages in it, come before `end`. */
function valuesInProtobuf(type: Type, reader: Reader, end = reader.len): number {
  let values = 0;
  while (reader.pos < end) {
    const tag = reader.uint32();
    const field = type.fieldsById[tag >>> 3];
    const inner = field?.resolve().resolvedType;
    if (field) values++;
    if (inner && 'fieldsById' in inner && (tag & 7) === 2)
      values += valuesInProtobuf(inner, reader, reader.uint32() + reader.pos);
    else reader.skipType(tag & 7);
  }
  return values;
}
