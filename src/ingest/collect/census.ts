import type { Reader, Type } from 'protobufjs';

// A part of two bytes on the wire takes a hundred once decoded, so a request's parts are counted before it is.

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
export function valuesInProtobuf(type: Type, reader: Reader, end = reader.len): number {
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
