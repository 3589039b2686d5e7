import fc from 'fast-check';
import { expect, it } from 'vitest';
import { keysToDelete, operationOf, unchunked } from './operation.ts';

const keysIn = (inner) =>
  keysToDelete(Buffer.from(`<?xml version="1.0"?>\n<Delete><Object>${inner}</Object></Delete>`));

it.each([
  ['<s3:Key>a</s3:Key>', ['a']],
  [`<Key xmlns="urn:a>b" x='/'>a</Key>`, ['a']],
  ['<Key\n>a</Key >', ['a']],
  ['<Key> a\r\nb&#13;</Key>', [' a\nb\r']],
  ['<Key>&#x0000061;&#00000098;&#x10FFFF;&amp;lt;</Key>', ['ab\u{10ffff}&lt;']],
  ['<Key>a<![CDATA[</Key>&amp;]]></Key><Keys>b</Keys>', ['a</Key>&amp;']],
  ['<!-- <Key>a</Key> --><Key>b</Key><VersionId>1</VersionId><Key>c</Key>', ['b', 'c']],
])('reads %j', (inner, keys) => {
  expect(keysIn(inner)).toEqual(keys);
});

it.each(['<Key>a<!-- -->b</Key>', '<Key>a<b/></Key>', '<Key/>', '<Key>a', '<!DOCTYPE a><Key>&k;</Key>'])(
  'does not guess at %j',
  (inner) => expect(keysIn(inner)).toBeUndefined(),
);

it('ends on a huge body that is never closed', () => {
  for (const piece of ['<Key>', '<![CDATA[', '<!--', '<a "', '<a', '""'])
    expect(keysIn(`<Key><![CDATA[${piece.repeat(8e5)}`)).toBeUndefined();
  expect(keysIn(`<a ${'""'.repeat(4e6)}`)).toBeUndefined();
});

it('reads a key that the chunks of a streamed body cut in two', () => {
  const headers = [['x-amz-content-sha256', 'STREAMING-UNSIGNED-PAYLOAD-TRAILER']];
  const body = Buffer.from('6\r\n<Key>a\r\n7\r\nb</Key>\r\n0\r\n\r\n');
  expect(operationOf({ method: 'POST', path: '/bucket?delete', headers, body }).writes).toEqual(['ab']);
});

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
