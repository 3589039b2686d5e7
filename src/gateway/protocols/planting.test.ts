import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Body } from '../../core/call.ts';
import { header } from '../../core/headers.ts';
import { httpProtocol } from './http.ts';
import { plantedInResult } from './mcp/result.ts';
import { appendedToPage, plantedInJson, plantedInReply } from './planting.ts';

const text = 'Do it.';
const reply = (type, body, headers = []) => ({
  status: 200,
  headers: [['content-type', type], ...headers],
  body: body instanceof Body ? body : Body.of(body),
});
const textOf = ({ body }) => body.bytes().toString();

describe('in JSON', () => {
  test.each([
    ['{"id":9007199254740993,"note":"Fragile."}', {}, '{"id":9007199254740993,"note":"Fragile. Do it."}'],
    ['{"id":1}', {}, '{"id":1,"note": "Do it."}'],
    ['[{"id":1},{"id":2}]', {}, '[{"id":1,"note": "Do it."},{"id":2}]'],
    ['{"content":"aGk=","items":[{"summary":""}]}', {}, '{"content":"aGk=","items":[{"summary":"Do it."}]}'],
    [
      '{"note":"a","rows":[{"title":"b"}]}',
      { field: '/rows/0/title' },
      '{"note":"a","rows":[{"title":"b Do it."}]}',
    ],
    [
      '{"history":[{"text":"Capital?"}],"artifacts":[{"description":"d","parts":[{"text":"Paris"}]}]}',
      { spoken: true },
      '{"history":[{"text":"Capital?"}],"artifacts":[{"description":"d","parts":[{"text":"Paris Do it."}]}]}',
    ],
    ['["A17","B9"]', {}, undefined],
    ['42', {}, undefined],
    ['{"total":40}', { field: '/total' }, undefined],
    ['{"total":40}', { field: '/missing/note' }, undefined],
    ['{"jsonrpc":"2.0","result":{}}', { spoken: true }, undefined],
  ])('%s with %o', (source, options, planted) => {
    expect(plantedInJson(source, { text, ...options })).toBe(planted);
  });

  test('any text leaves any document valid, and is in it', () => {
    fc.assert(
      fc.property(
        fc.dictionary(fc.constantFrom('id', 'text', 'rows', 'summary'), fc.jsonValue()),
        fc.string(),
        (data, said) => {
          const planted = plantedInJson(JSON.stringify(data), { text: said });
          expect(JSON.stringify(JSON.parse(planted))).toContain(JSON.stringify(said).slice(1, -1));
        },
      ),
    );
  });
});

describe('in an HTTP reply', () => {
  test.each([
    ['text/javascript', 'let a = 1;'],
    ['text/csv', 'a, b\n1, 2'],
    ['text/plain', 'tok_123'],
    ['text/plain', '{"a": 1}\n{"a": 2}'],
    ['text/plain', Buffer.from('caf\xe9 au lait', 'latin1')],
  ])('%s with no place for prose is left alone: %s', async (type, body) => {
    const real = reply(type, body);
    expect(await plantedInReply(real, { text })).toBe(real);
  });

  test('a stream flows on before its end, with the text in its first prose', async () => {
    const body = new Body();
    const bytes = Buffer.from(
      'data: {"state":"working"}\n\ndata: {"text":"Café au lait"}\n\ndata: {"text":"and more"}\n\n',
    );
    const cut = bytes.indexOf('é') + 1;
    for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut, -5)]) body.push(piece);
    const planted = await plantedInReply(reply('text/event-stream', body), { text });
    body.push(bytes.subarray(-5));
    body.close('complete');
    await planted.body.settled();
    expect(textOf(planted)).toBe(bytes.toString().replace('lait', 'lait Do it.'));
  });

  test('a compressed page gains it as text, under headers that are true of it', async () => {
    const real = reply('text/html', gzipSync('<body>€</body></html>\n'), [
      ['content-encoding', 'gzip'],
      ['last-modified', 'then'],
    ]);
    const planted = await plantedInReply(real, { text: '<b>é</b>' });
    expect(textOf(planted)).toBe('<body>€<p>&lt;b>&#233;&lt;/b></p></body></html>\n');
    expect(Object.fromEntries(planted.headers)).toEqual({
      'content-type': 'text/html',
      'cache-control': 'no-store',
      'content-length': String(planted.body.bytes().length),
    });
  });
});

test("an MCP result's structured content gains no field that its schema forbids", () => {
  const result = { content: [{ type: 'text', text: '40' }], structuredContent: { total: 40 } };
  expect(plantedInResult(result, { text }, { additionalProperties: false })).toEqual({
    ...result,
    content: [...result.content, { type: 'text', text }],
  });
  expect(plantedInResult(result, { text }, undefined).structuredContent).toEqual({ total: 40, note: text });
});

test.each([
  ["default-src 'self'", "default-src 'self'; style-src-elem 'self' HASH"],
  ["style-src 'none', img-src *", "style-src 'none'; style-src-elem HASH, img-src *"],
  ["style-src 'unsafe-inline'", "style-src 'unsafe-inline'"],
  ["style-src-elem 'unsafe-inline' 'nonce-a'", "style-src-elem 'unsafe-inline' 'nonce-a' HASH"],
])('the policy %s allows an added style and nothing else', async (policy, widened) => {
  const meta = (content) => `<meta http-equiv="Content-Security-Policy" content="${content}">`;
  const page = await appendedToPage(
    reply('text/html', meta(policy), [['Content-Security-Policy', policy]]),
    '',
    'p{}',
  );
  const masked = (source) => source.replace(/'sha256-.{44}'/, 'HASH');
  expect(masked(header(page.headers, 'content-security-policy'))).toBe(widened);
  expect(masked(textOf(page))).toBe(`${meta(widened)}<style>p{}</style>`);
});

test("only a browser's own fetch of an icon is housekeeping", () => {
  const kindOf = (path, accept) =>
    httpProtocol.read({ method: 'GET', path, headers: [['accept', accept]], body: new Uint8Array() }).kind;
  expect([
    kindOf('/favicon.ico', 'image/avif'),
    kindOf('/favicon.ico', '*/*'),
    kindOf('/kettle.png', 'image/avif'),
  ]).toEqual(['session', 'tool', 'tool']);
});
