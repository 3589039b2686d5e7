import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Body } from '../../core/call.ts';
import type { HeaderList } from '../../core/step.ts';
import { Relinker, relinked, relinkedRequest } from './links.ts';

const links = new Relinker(['https://shop.test/api'], 'http://gate:1');
const json: HeaderList = [['content-type', 'application/hal+json']];

test.each([
  [
    'link',
    '<https://shop.test/api/a?p=2>; rel="next", </api/a>; rel=up',
    '<http://gate:1/a?p=2>; rel="next", </a>; rel=up',
  ],
  ['Operation-Location', 'http://shop.test/api/jobs/1', 'http://gate:1/jobs/1'],
  ['location', '/api?p=2', '/?p=2'],
  ['location', 'https://shop.test/apiary', 'https://shop.test/apiary'],
  ['location', 'https://shop.test.example/api', 'https://shop.test.example/api'],
  [
    'location',
    'https://login.test/?to=https://shop.test/api',
    'https://login.test/?to=https://shop.test/api',
  ],
])('%s: %s', (name, value, moved) => {
  expect(links.headers([[name, value]])).toEqual([[name, moved]]);
});

const before = String.raw`{"id":12345678901234567890,"é":"https://shop.test/api/a","b":["https:\/\/shop.test\/api\/b"], "next" : "/api/a?p=2","file":"/api/a","note":"See \"https://shop.test/api/a\"","c":"https://shop.test:8/api"}`;
const after = String.raw`{"id":12345678901234567890,"é":"http://gate:1/a","b":["http://gate:1\/b"], "next" : "/a?p=2","file":"/api/a","note":"See \"https://shop.test/api/a\"","c":"https://shop.test:8/api"}`;

test('moves the links in JSON and nothing else, wherever a stream is cut', async () => {
  const bytes = Buffer.from(before);
  for (let at = 0; at <= bytes.length; at++) {
    const source = new Body();
    for (const piece of [bytes.subarray(0, at), bytes.subarray(at)]) source.push(piece);
    source.close('complete');
    const { body } = await relinked({ status: 200, headers: json, body: source }, links);
    await body.settled();
    expect(body.bytes().toString(), `cut at ${at}`).toBe(after);
  }
});

test('holds back no whole value of an open stream, and passes on its break', async () => {
  const source = new Body();
  const { body } = await relinked({ status: 200, headers: json, body: source }, links);
  source.push(Buffer.from('{"a":"b"}'));
  expect(String((await body[Symbol.asyncIterator]().next()).value)).toBe('{"a":"b"}');
  source.close('cut');
  await body.settled();
  expect(body.state).toBe('cut');
});

test('a compressed reply keeps its ETag and states its new length', async () => {
  const headers: HeaderList = [...json, ['etag', '"7"'], ['content-encoding', 'gzip']];
  const reply = await relinked({ status: 200, headers, body: Body.of(gzipSync(before)) }, links);
  expect(reply.body.bytes().toString()).toBe(after);
  expect(reply.headers).toEqual([
    ...json,
    ['etag', '"7"'],
    ['content-length', `${Buffer.byteLength(after)}`],
  ]);
});

test('a link that the agent hands back is the service’s own again', () => {
  const body = Buffer.from('{"order":"http://localhost:1/orders/7","url":"/about"}');
  const back = new Relinker(['http://127.0.0.1:1'], 'https://shop.test/api');
  expect(String(relinkedRequest({ method: 'POST', path: '/', headers: json, body }, back).body)).toBe(
    '{"order":"https://shop.test/api/orders/7","url":"/about"}',
  );
});
