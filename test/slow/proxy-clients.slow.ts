import { spawnSync } from 'node:child_process';
import { rootCertificates } from 'node:tls';
import { describe, expect, it } from 'vitest';
import { project } from '../project.fixture.ts';
import { echo, once, pay, says } from '../proxy.fixture.ts';

const has = (...command) => spawnSync(command[0], command.slice(1)).status === 0;

const nodeClient = `
  import { get } from 'node:https';
  import { text } from 'node:stream/consumers';
  export default async () => [
    await (await fetch('https://api.pay.test/a')).text(),
    await (await fetch('http://api.pay.test:8080/b')).text(),
    await text(await new Promise((resolve) => get('https://img.cdn.test/c', resolve))),
  ].join();`;

async function reach(agent, files = {}, spec = {}) {
  const { trials, steps } = await project({
    'echo.mjs': echo,
    ...files,
    'seatrial.json': { ...once, agent, services: { pay }, tasks: says('GET /a,GET /b,GET /c'), ...spec },
  }).run();
  expect(trials.map(({ reason, stderr }) => reason && `${reason}\n${stderr}`)).toEqual(
    trials.map(() => null),
  );
  for (const trial of trials) expect(trial.actions).toEqual(['GET /a', 'GET /b', 'GET /c', 'respond']);
  return { trials, steps };
}

describe('a claimed host', () => {
  const urls = ['https://api.pay.test/a', 'http://api.pay.test:8080/b', 'https://img.cdn.test/c'];

  it.skipIf(!has('curl', '--version'))('is reached by curl (needs curl)', async () => {
    await reach({ command: ['curl', '-sS', '-w', ',', ...urls] });
  });

  it.skipIf(!has('python3', '--version'))(
    'is reached by Python, verifying strictly (needs python3)',
    async () => {
      const script = `import ssl, sys, urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
assert len(context.get_ca_certs()) > 1, "the bundle lost the system's roots"
print(",".join(urllib.request.urlopen(url, context=context).read().decode() for url in sys.argv[1:]))`;
      await reach({ command: ['python3', 'agent.py', ...urls] }, { 'agent.py': script });
    },
  );

  it.skipIf(!has('python3', '--version'))(
    'is reached by Python clients that ignore HTTPS_PROXY, plain and async (needs python3)',
    async () => {
      const script = `import asyncio, http.client, socket
def read(connection, path):
    connection.request("GET", path)
    return connection.getresponse().read().decode()
async def ask():
    reader, writer = await asyncio.open_connection("api.pay.test", 443, ssl=True)
    writer.write(b"GET /a HTTP/1.0\\r\\nHost: api.pay.test\\r\\n\\r\\n")
    return (await reader.read()).decode().split("\\r\\n\\r\\n")[1]
by_name = http.client.HTTPConnection("api.pay.test", 8080)
by_name.sock = socket.socket()
first = asyncio.run(ask())
by_name.sock.connect(("api.pay.test", 8080))
own = socket.create_server(("localhost", 0))
assert socket.create_connection(own.getsockname()).getpeername() == own.getsockname()
print(first, read(by_name, "/b"), read(http.client.HTTPSConnection("img.cdn.test"), "/c"), sep=",")`;
      await reach({ command: ['python3', 'agent.py'], tools: { hook: false } }, { 'agent.py': script });
    },
  );

  it("is reached by a Node command's fetch and https, with its own NODE_OPTIONS kept", async () => {
    const main = `import agent from './client.mjs'; if (process.title === 'mine') console.log(await agent());`;
    await reach(
      { command: ['node', 'main.mjs'], env: { NODE_OPTIONS: '--title=mine' } },
      { 'client.mjs': nodeClient, 'main.mjs': main },
    );
  });

  it('is reached by a module in trial after trial, each with its own steps', async () => {
    const { trials } = await reach(
      { module: './client.mjs' },
      { 'client.mjs': nodeClient },
      { trials: 3, concurrency: 1 },
    );
    expect(trials).toHaveLength(3);
  });
});

describe('a client with a CA bundle of its own', () => {
  const bundle = { 'bundle.pem': rootCertificates[0] };

  it.skipIf(!has('python3', '--version'))(
    'reaches a claimed host from Python, with no hooks (needs python3)',
    async () => {
      const script = `import ssl, urllib.request
by_file = ssl.create_default_context(cafile="bundle.pem")
by_text = ssl.create_default_context(cadata=open("bundle.pem").read())
bare = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
bare.load_verify_locations("bundle.pem")
assert len(bare.get_ca_certs()) == 2, "it should have its own root and the run's"
read = lambda path, context: urllib.request.urlopen("https://api.pay.test/" + path, context=context).read().decode()
print(",".join(map(read, "abc", [by_file, by_text, bare])))`;
      await reach(
        { command: ['python3', 'agent.py'], tools: { hook: false } },
        { ...bundle, 'agent.py': script },
      );
    },
  );

  it('reaches a claimed host from Node', async () => {
    const agent = `import { readFileSync } from 'node:fs';
      import { get } from 'node:https';
      import { text } from 'node:stream/consumers';
      import { createSecureContext } from 'node:tls';
      const ca = readFileSync('bundle.pem');
      const read = async (path, options) =>
        text(await new Promise((resolve) => get('https://api.pay.test/' + path, { agent: false, ...options }, resolve)));
      console.log([
        await read('a', { ca }),
        await read('b', { ca: [String(ca)] }),
        await read('c', { secureContext: createSecureContext({ ca }) }),
      ].join());`;
    await reach({ command: ['node', 'agent.mjs'] }, { ...bundle, 'agent.mjs': agent });
  });

  it.skipIf(!has('curl', '--version'))(
    'that we cannot serve is errored, not failed (needs curl)',
    async () => {
      const url = 'https://api.pay.test/a';
      const node = (code) => ({ command: ['node', '-e', code] });
      const { trials } = await project({
        ...bundle,
        'echo.mjs': echo,
        'seatrial.json': {
          ...once,
          agents: {
            distrusts: { command: `curl -sS --cacert bundle.pem --capath . ${url}; echo GET /a` },
            retries: { command: `curl -sS --cacert bundle.pem --capath . ${url} || curl -sS ${url}` },
            pins: node(`https.get('${url}', { checkServerIdentity: () => new Error('not the pinned key') })`),
            ciphers: node(`https.get('${url}', { maxVersion: 'TLSv1.2', ciphers: 'AES128-SHA' })`),
            binary: node(`net.connect(5432, 'api.pay.test').end('\\0\\0\\0\\b').resume()`),
            wrong: { command: ['curl', '-sS', 'https://api.pay.test/b'] },
          },
          services: { pay },
          tasks: says('GET /a'),
        },
      }).run();
      const outcomes = trials.map(({ agent, outcome, reason }) => [agent, `${outcome}: ${reason}`]);
      expect(Object.fromEntries(outcomes)).toEqual({
        distrusts: expect.stringMatching(/^errored: The agent would not trust/),
        retries: 'passed: null',
        pins: expect.stringMatching(
          /^errored: The agent began TLS with api.pay.test:443 and sent no request/,
        ),
        ciphers: expect.stringMatching(/^errored: The gateway could not agree on TLS/),
        binary: expect.stringMatching(/^errored: The agent spoke something other than HTTP/),
        wrong: expect.stringMatching(/^failed: /),
      });
    },
  );
});
