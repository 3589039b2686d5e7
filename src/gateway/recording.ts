import { isUtf8 } from 'node:buffer';
import type { HttpRequest, Reply } from '../core/call.ts';
import { header } from '../core/headers.ts';
import { maskedHeaders } from '../core/secrets.ts';
import type { HeaderList, RecordedBody, RecordedReply, RecordedRequest } from '../core/step.ts';
import { decoded } from './protocols/content.ts';

export function recordRequest({ method, path, headers, body }: HttpRequest): RecordedRequest {
  return { method, path, headers: maskedHeaders(headers), ...recordBody(body, headers) };
}

/** `clock` turns a reading of `performance.now()` into the trial's time. */
export function recordReply({ status, headers, body }: Reply, clock: (at: number) => number): RecordedReply {
  const chunks = body.chunks.map(({ at, bytes }): [number, number] => [clock(at), bytes.length]);
  return {
    status,
    headers: maskedHeaders(headers),
    ...recordBody(body.bytes(), headers),
    complete: body.state === 'complete',
    ...((chunks.length > 1 ||
      (chunks.length > 0 && header(headers, 'content-type')?.includes('event-stream'))) && { chunks }),
  };
}

function recordBody(bytes: Uint8Array, headers: HeaderList): RecordedBody {
  const plain = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const content = (header(headers, 'content-encoding') && decoded(bytes, headers)) || plain;
  return isUtf8(content)
    ? { body: content.toString() }
    : { body: content.toString('base64'), encoding: 'base64' };
}
