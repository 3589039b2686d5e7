import { once } from 'node:events';
import { connect } from 'node:http2';
import { createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { Body } from '../core/call.ts';
import { opensWithHttp2, serveHttp2 } from './http2.ts';
import { jsonReply } from './protocols/content.ts';

async function clientOf(take) {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    if (await opensWithHttp2(socket)) await serveHttp2(socket, take);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const session = connect(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    session.destroy();
    server.close();
  });
  return (path) => session.request({ ':method': 'POST', ':path': path, ':authority': 'a.test' }).end('hi');
}

function outcomeOf(stream) {
  const got = { status: null, text: '', broke: false };
  stream.on('response', (headers) => (got.status = headers[':status']));
  stream.on('data', (bytes) => (got.text += bytes)).on('error', () => (got.broke = true));
  return new Promise((resolve) => stream.on('close', () => resolve(got)));
}

it('answers, cuts and drops calls on one connection, each by itself', async () => {
  const seen = [];
  const ask = await clientOf((exchange) => {
    const { path } = exchange.request;
    seen.push(exchange.request);
    const whole = jsonReply(201, 'whole', [['connection', 'close']]);
    const replies = { '/whole?a=1': whole, '/cut': { ...whole, body: Body.of('"wh', 'cut') }, '/drop': null };
    void exchange.respond(replies[path]);
  });
  expect(await Promise.all(['/drop', '/cut', '/whole?a=1'].map((path) => outcomeOf(ask(path))))).toEqual([
    { status: null, text: '', broke: true },
    { status: 201, text: '"wh', broke: true },
    { status: 201, text: '"whole"', broke: false },
  ]);
  expect(seen.at(-1)).toEqual({
    method: 'POST',
    path: '/whole?a=1',
    headers: [['host', 'a.test']],
    body: Buffer.from('hi'),
  });
});

it('passes a stream on as it comes, and notices a client that hangs up', async () => {
  const body = new Body();
  let signal: AbortSignal;
  const ask = await clientOf((exchange) => {
    signal = exchange.signal;
    body.push(Buffer.from('first'));
    void exchange.respond({ status: 200, headers: [], body });
  });
  const stream = ask('/').on('error', () => {});
  expect(String(await once(stream, 'data'))).toBe('first');
  expect(signal.aborted).toBe(false);
  stream.close(8);
  await once(signal, 'abort');
  body.close('cut');
});
