import { isUtf8 } from 'node:buffer';
import type { HttpRequest, Reply } from '../core/call.ts';
import { header } from '../core/headers.ts';
import { maskedHeaders } from '../core/secrets.ts';
import type { HeaderList, RecordedBody, RecordedReply, RecordedRequest } from '../core/step.ts';
import { decoded } from './protocols/content.ts';

export function recordRequest({ method, path, headers, body }: HttpRequest): RecordedRequest {
  return withBody({ method, path, headers: maskedHeaders(headers), body: '' }, body, headers);
}

/** `clock` turns a reading of `performance.now()` into the trial's time. */
export function recordReply({ status, headers, body }: Reply, clock: (at: number) => number): RecordedReply {
  const complete = body.state === 'complete';
  const reply: RecordedReply = { status, headers: maskedHeaders(headers), body: '', complete };
  const { chunks } = body;
  if (chunks.length > 1 || (chunks.length > 0 && header(headers, 'content-type')?.includes('event-stream')))
    reply.chunks = chunks.map(({ at, bytes }) => [clock(at), bytes.length]);
  return withBody(reply, body.bytes(), headers);
}

function withBody<Part extends RecordedBody>(part: Part, bytes: Uint8Array, headers: HeaderList): Part {
  const content = decoded(bytes, headers) ?? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!isUtf8(content)) part.encoding = 'base64';
  part.body = content.toString(part.encoding);
  return part;
}
