import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import { Body, largestBodyBytes } from '../../core/body.ts';
import type { Reply } from '../../core/call.ts';
import { header, isEventStream, withHeaders, withoutHeaders } from '../../core/headers.ts';
import type { Json } from '../../core/json.ts';
import type { HeaderList } from '../../core/step.ts';

/** A body with its content coding undone, as far as it goes. Undefined for a coding that cannot be read, or too much. */
export function decoded(bytes: Uint8Array, headers: HeaderList): Buffer | undefined {
  const coding = header(headers, 'content-encoding')?.trim().toLowerCase() ?? 'identity';
  const maxOutputLength = largestBodyBytes;
  try {
    if (coding === 'identity' || bytes.length === 0) return Buffer.from(bytes);
    if (coding === 'br')
      return brotliDecompressSync(bytes, { finishFlush: constants.BROTLI_OPERATION_FLUSH, maxOutputLength });
    return unzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength });
  } catch {
    return undefined;
  }
}

/** Waits for the whole of a reply, and gives its decoded body; undefined if it broke off or cannot be decoded. */
export async function wholeBody(reply: Reply): Promise<Buffer | undefined> {
  await reply.body.settled();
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
  const bare: Reply = {
    status,
    headers: [['content-type', 'application/json'], ...headers],
    body: Body.of(''),
  };
  return withBody(bare, JSON.stringify(value));
}

/** `Retry-After` takes whole seconds only; the model SDKs also read `retry-after-ms`. */
export function retryHeaders(retryAfterMs: number | undefined): HeaderList {
  if (retryAfterMs === undefined) return [];
  return [
    ['retry-after', String(Math.ceil(retryAfterMs / 1000))],
    ['retry-after-ms', String(Math.ceil(retryAfterMs))],
  ];
}
