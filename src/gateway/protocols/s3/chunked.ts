import type { HttpRequest } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';

/**
 * A streamed upload as a plain one, with its trailing checksum as a header. Undefined if it is cut short.
 * Each `aws-chunked` piece is `size[;chunk-signature=…]\r\ndata\r\n`, and one of size 0 comes before the trailers.
 */
export function unchunked(request: HttpRequest): HttpRequest | undefined {
  const { headers } = request;
  if (!header(headers, 'x-amz-content-sha256')?.startsWith('STREAMING-')) return request;
  const bytes = Buffer.from(request.body.buffer, request.body.byteOffset, request.body.length);
  const pieces: Buffer[] = [];
  let at = 0;
  for (;;) {
    const end = bytes.indexOf('\r\n', at);
    const size = end < 0 ? Number.NaN : Number.parseInt(bytes.toString('latin1', at, end), 16);
    if (!(size >= 0)) return undefined;
    at = end + 2;
    if (size === 0) break;
    pieces.push(bytes.subarray(at, at + size));
    at += size + 2;
  }
  const body = Buffer.concat(pieces);
  if (Number(header(headers, 'x-amz-decoded-content-length') ?? body.length) !== body.length)
    return undefined;

  const checksums = [...bytes.toString('latin1', at).matchAll(/^(x-amz-checksum-\w+): *(\S+)/gim)];
  const coding = (header(headers, 'content-encoding') ?? '')
    .split(/\s*,\s*/)
    .filter((each) => each && each !== 'aws-chunked')
    .join();
  const framing = ['content-encoding', 'content-length', 'x-amz-decoded-content-length', 'x-amz-trailer'];
  return {
    ...request,
    body,
    headers: withHeaders(withoutHeaders(headers, framing), {
      ...Object.fromEntries(checksums.map(([, name, value]) => [name, value])),
      ...(coding && { 'content-encoding': coding }),
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    }),
  };
}
