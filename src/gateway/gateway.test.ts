import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Gateway } from './gateway.ts';
import { jsonReply } from './protocols/content.ts';
import { closedPorts } from './proxy/environment.ts';
import { Network } from './proxy/network.ts';

const signal = new AbortController().signal;
const services = new Map([['shop', { references: {}, endpoint: {} }]]);
const get = (target) => `GET ${target} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n`;

async function listening(onSocket) {
  const server = createServer({ allowHalfOpen: true }, onSocket);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

const answering = () =>
  listening((socket) => socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\n\r\nmine')));

/** All that comes back, which is nothing from a port that is closed or hangs up. */
async function send(port, bytes) {
  const socket = connect(port, '127.0.0.1');
  socket.write(bytes);
  return text(socket).catch(() => '');
}

async function open(allow = []) {
  const gateway = await Gateway.open(
    [{ name: 'shop', wire: 'http' }],
    new Network({ services: {}, network: { allow } }),
  );
  onTestFinished(() => gateway.close());
  return gateway;
}

/** Begins a trial whose traffic is a stub that answers every call. */
async function begin(gateway, access) {
  const steps = [];
  gateway.disconnect();
  await gateway.admit(access, signal);
  const take = (_service, _endpoint, exchange) => {
    steps.push(exchange.request.path);
    return exchange.respond(jsonReply(200, 'served'));
  };
  gateway.connect({ take, note: ({ name }) => steps.push(name) }, services);
  const [shop, proxy] = gateway.ports;
  // As a sandbox does, this hands over connections that were made elsewhere.
  const inside = async (port, bytes) => send(await listening((socket) => gateway.adopt(port, socket)), bytes);
  return { steps, shop, proxy, inside };
}

describe('a listener', () => {
  it("does not serve an earlier trial's address", async () => {
    const gateway = await open();
    const first = await begin(gateway, 'per-trial');
    const straggler = connect(first.shop, '127.0.0.1').on('error', () => {});
    await once(straggler, 'connect');
    const dropped = new Promise((resolve) => straggler.resume().once('close', resolve));
    const second = await begin(gateway, 'per-trial');
    await dropped;
    expect(second.shop).not.toBe(first.shop);
    expect(await send(second.shop, get('/now'))).toContain('served');
    expect([first.steps, second.steps]).toEqual([[], ['/now']]);
  });

  it("keeps a module's address, and closes it while another agent has the slot", async () => {
    const gateway = await open();
    const { shop } = await begin(gateway, 'long-lived');
    await begin(gateway, 'per-trial');
    expect(await send(shop, get('/late'))).toBe('');
    await begin(gateway, 'long-lived');
    expect(await send(shop, get('/again'))).toContain('served');
  });

  it('serves a confined agent only from inside its sandbox', async () => {
    const { shop, inside, steps } = await begin(await open(), 'sandboxed');
    expect(await send(shop, get('/outside'))).toBe('');
    expect(await inside(shop, get('/inside'))).toContain('served');
    expect(steps).toEqual(['/inside']);
  });
});

describe('the proxy', () => {
  it('refuses a confined agent every host but those allowed, and says which line would allow each', async () => {
    const [allowed, other] = [await answering(), await answering()];
    const gateway = await open([`localhost:${allowed}`]);
    const { proxy, shop, inside, steps } = await begin(gateway, 'sandboxed');
    expect(await inside(proxy, `CONNECT 127.0.0.1:${allowed} HTTP/1.1\r\n\r\nhello`)).toMatch(
      /Established.*mine/s,
    );
    expect(gateway.ports).toContain(allowed);
    expect(await inside(allowed, 'hello')).toContain('mine');
    expect(await inside(proxy, get(`http://127.0.0.1:${shop}/own`))).toContain('served');
    expect(await inside(proxy, get(`http://127.0.0.1:${other}/`))).toContain('403 Forbidden');
    for (const _ of [1, 2])
      expect(await inside(proxy, 'CONNECT Search.test:443 HTTP/1.1\r\n\r\n')).toContain('403 Forbidden');
    expect(steps).toEqual([
      `CONNECT localhost:${allowed}`,
      '/own',
      `CONNECT localhost:${other}`,
      'CONNECT search.test:443',
    ]);
    expect(gateway.warnings('').map((warning) => warning.split('spec: ')[1])).toEqual([
      `network: { allow: ["localhost:${other}"] }`,
      'network: { allow: ["search.test"] }',
    ]);
  });

  it('passes on what nobody claimed where there is no sandbox, and records none of it', async () => {
    const port = await answering();
    const { proxy, steps } = await begin(await open(), 'per-trial');
    expect(await send(proxy, `CONNECT 127.0.0.1:${port} HTTP/1.1\r\n\r\nhello`)).toContain('mine');
    expect(await send(proxy, get(`http://127.0.0.1:${port}/`))).toContain('mine');
    expect(await send(proxy, 'CONNECT :: HTTP/1.1\r\n\r\n')).toContain('400');
    expect(await send(proxy, get('/'))).toContain('400');
    expect(steps).toEqual([]);
  });

  it('is not offered to an unconfined agent when no host is named', async () => {
    const dir = mkdtempSync(join(tmpdir(), 'agent-'));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const gateway = await open();
    await begin(gateway, 'per-trial');
    expect(await gateway.environment({}, dir)).toEqual({});
    await begin(gateway, 'sandboxed');
    const env = await gateway.environment({}, dir);
    expect([env.https_proxy, env.SSL_CERT_FILE]).toEqual([`http://127.0.0.1:${gateway.ports[1]}`, undefined]);
  });
});

it.each([
  ['a.test', 'a.test', 443, true],
  ['a.test', 'a.test', 22, false],
  ['a.test', 'xa.test', 443, false],
  ['a.test', 'a.test.b.test', 443, false],
  ['a.test:22', 'a.test', 22, true],
  ['*.a.test', 'x.y.a.test', 80, true],
  ['*.a.test', 'a.test', 80, false],
  ['*.a.test', 'xa.test', 80, false],
])('allowing %s lets %s:%i through: %s', (pattern, host, port, expected) => {
  expect(new Network({ services: {}, network: { allow: [pattern] } }).allows({ host, port })).toBe(expected);
});

it('gives a host to the most precise claim', () => {
  const network = new Network({ services: { wide: { host: '*.a.test' }, narrow: { host: 'x.a.test' } } });
  expect(['x.a.test', 'y.a.test'].map((host) => network.claimOn({ host, port: 443 }))).toEqual([
    'narrow',
    'wide',
  ]);
});

it("reads closed ports from clients' complaints", () => {
  const stderr = [
    "curl: (7) Failed to connect to localhost port 8081 after 0 ms: Couldn't connect to server",
    "HTTPConnectionPool(host='localhost', port=8082): Max retries exceeded ([Errno 111] Connection refused)",
    'dial tcp 127.0.0.1:8083: connect: connection refused',
    'listening on localhost:8084',
  ].join('\n');
  expect(closedPorts(join(tmpdir(), 'no-such-log'), stderr)).toEqual([8081, 8082, 8083]);
});
