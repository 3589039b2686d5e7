import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import type { Reply } from '../../core/call.ts';
import { Body, largestBodyBytes } from '../../core/call.ts';
import { header, isEventStream, withHeaders, withoutHeaders } from '../../core/headers.ts';
import type { Json } from '../../core/json.ts';
import type { HeaderList } from '../../core/step.ts';

/** A body with its content coding undone, as far as it goes. Undefined for a coding that cannot be read, or too much. */
export function decoded(bytes: Uint8Array, headers: HeaderList): Buffer | undefined {
  const coding = header(headers, 'content-encoding')?.trim().toLowerCase() ?? 'identity';
  const maxOutputLength = largestBodyBytes;
  try {
    if (coding === 'identity' || bytes.length === 0)
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    if (coding === 'br')
      return brotliDecompressSync(bytes, { finishFlush: constants.BROTLI_OPERATION_FLUSH, maxOutputLength });
    return unzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength });
  } catch {
    return undefined;
  }
}

/** Waits for the whole of a reply, and gives its decoded body; undefined if it broke off or cannot be decoded. */
export async function wholeBody(reply: Reply): Promise<Buffer | undefined> {
  if (reply.body.state === 'open') await reply.body.settled();
  return reply.body.state === 'complete' ? decoded(reply.body.bytes(), reply.headers) : undefined;
}

/** The same reply with another body, and headers that are true of that body. */
export function withBody(reply: Reply, content: string | Uint8Array): Reply {
  const headers = withoutHeaders(reply.headers, ['content-length', 'content-encoding', 'etag']);
  const length = { 'content-length': String(Buffer.byteLength(content)) };
  return {
    ...reply,
    headers: isEventStream(headers) ? headers : withHeaders(headers, length),
    body: Body.of(content),
  };
}

export function jsonReply(status: number, value: Json, headers: HeaderList = []): Reply {
  return textReply(status, 'application/json', JSON.stringify(value), headers);
}

/** `Retry-After` takes whole seconds only; the model SDKs also read `retry-after-ms`. */
export function retryHeaders(retryAfterMs: number | undefined): HeaderList {
  if (retryAfterMs === undefined) return [];
  return [
    ['retry-after', String(Math.ceil(retryAfterMs / 1000))],
    ['retry-after-ms', String(Math.ceil(retryAfterMs))],
  ];
}

/** A body as text, with its content coding undone. Empty if it cannot be decoded. */
export function decodedText(bytes: Uint8Array, headers: HeaderList): string {
  return decoded(bytes, headers)?.toString() ?? '';
}

export function textReply(
  status: number,
  contentType: string,
  text: string,
  headers: HeaderList = [],
): Reply {
  return withBody({ status, headers: [['content-type', contentType], ...headers], body: Body.of('') }, text);
}

export function emptyReply(status: number): Reply {
  return { status, headers: [['content-length', '0']], body: Body.of('') };
}

// Damage to the bytes of a reply, which is the same whatever they say.

/**
 * The first half. A plain reply promises its full length and then loses the connection. An event stream
 * promises no length, so it just ends, as it does behind a proxy that gives up: clients may not notice.
 */
export function cutInHalf(reply: Reply, content: Buffer | undefined): Reply {
  if (!content?.length) return reply;
  const half = content.subarray(0, Math.floor(content.length / 2));
  if (isEventStream(reply.headers)) return withBody(reply, half);
  return { ...withBody(reply, content), body: Body.of(half, 'cut') };
}

/** A whole, well-framed reply whose body does not parse. In a stream, one event in the middle does not. */
export function garble(reply: Reply, content: Buffer | undefined): Reply {
  if (!content?.length) return reply;
  const text = content.toString();
  if (!isEventStream(reply.headers)) return withBody(reply, spoil(text));
  const lines = [...text.matchAll(/(?<=^data: ?)\S.*/gm)];
  const middle = lines[Math.floor((lines.length - 1) / 2)];
  if (!middle) return reply;
  return withBody(
    reply,
    text.slice(0, middle.index) + spoil(middle[0]) + text.slice(middle.index + middle[0].length),
  );
}

/** Neither JSON nor XML allows this control character anywhere, inside a string or out. */
function spoil(text: string): string {
  return `${text.slice(0, Math.floor(text.length / 2))}\u001a`;
}
