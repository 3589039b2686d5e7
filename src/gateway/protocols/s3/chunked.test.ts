import fc from 'fast-check';
import { expect, it } from 'vitest';
import { unchunked } from './chunked.ts';

const pieces = fc.array(
  fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 40 }), fc.constant(Buffer.from('\r\n0\r\n'))),
);

function upload(parts, extension) {
  const framed = parts.flatMap((part) => [`${part.length.toString(16)}${extension}\r\n`, part, '\r\n']);
  const end = `0${extension}\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n`;
  const headers = [
    ['Content-Encoding', 'gzip, aws-chunked'],
    ['X-Amz-Content-Sha256', 'STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER'],
    ['X-Amz-Decoded-Content-Length', String(Buffer.concat(parts).length)],
  ];
  const body = Buffer.concat([...framed, end].map((each) => Buffer.from(each)));
  return { request: { method: 'PUT', path: '/b/k', headers, body }, dataEnd: body.length - end.length };
}

it('gives the data of any pieces, signed or not, with the trailer as a header', () => {
  fc.assert(
    fc.property(pieces, fc.constantFrom('', ';chunk-signature=ab12'), (parts, extension) => {
      const { body, headers } = unchunked(upload(parts, extension).request);
      expect(body).toEqual(Buffer.concat(parts));
      expect(Object.fromEntries(headers)).toEqual({
        'content-encoding': 'gzip',
        'x-amz-checksum-crc32': 'AAAAAA==',
        'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
      });
    }),
  );
});

it('refuses a body that stops before its last piece', () => {
  fc.assert(
    fc.property(pieces, fc.nat(), (parts, at) => {
      const { request, dataEnd } = upload(parts, '');
      expect(unchunked({ ...request, body: request.body.subarray(0, at % (dataEnd + 1)) })).toBeUndefined();
    }),
  );
});
