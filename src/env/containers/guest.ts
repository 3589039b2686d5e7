import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { type ClientHttp2Session, type ClientHttp2Stream, connect as openSession } from 'node:http2';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { Duplex, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { HarnessError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import { within } from '../../core/time.ts';
import type { Ports } from '../environment.ts';
import { type Child, describeExit } from '../sandbox/child.ts';
import type { Item } from './copies.ts';
import { type Arrival, encodeArguments, maxSessionMemory, type Requests, splice } from './protocol.ts';

const startMs = 120_000;
const filesAtOnce = 16;

/** The guest turned a request down. It is still there. */
class Refusal extends HarnessError {}

/** Our end of the connection to a guest. An agent may have taken the guest over, so nothing that it says is trusted. */
export class Guest {
  readonly #client: Child;
  readonly #session: ClientHttp2Session;
  readonly #streams = new Set<ClientHttp2Stream>();

  /** `client` is the engine's, with the guest behind its standard input and output. */
  static async connect(client: Child): Promise<Guest> {
    const guest = new Guest(client);
    const spoke = new Promise((resolve) =>
      guest.#session.once('remoteSettings', resolve).once('close', resolve),
    );
    if ((await within(spoke, startMs))?.value) return guest;
    const failure = await guest.#lost('did not start');
    await client.kill();
    throw failure;
  }

  private constructor(client: Child) {
    this.#client = client;
    const { stdin: writable, stdout: readable } = client.process;
    const pipes = Duplex.from({ readable, writable } as never).on('error', () => {});
    this.#session = openSession('http://guest', { createConnection: () => pipes, maxSessionMemory }).on(
      'error',
      () => {},
    );
    void client.ended.then(() => this.#session.destroy());
  }

  /** Resolves to the stream once the guest has taken the request. */
  async open<Name extends keyof Requests>(
    name: Name,
    given: Requests[Name][0],
    body?: Readable | Buffer,
  ): Promise<ClientHttp2Stream> {
    if (this.#session.closed || this.#session.destroyed) throw await this.#lost('ended early');
    const stream = this.#session.request({ ':method': 'POST', ':path': `/${name}` }).on('error', () => {});
    this.#streams.add(stream.once('close', () => this.#streams.delete(stream)));
    stream.write(encodeArguments(given));
    let unsent: Error | undefined;
    if (Buffer.isBuffer(body)) stream.end(body);
    else
      body
        ?.once('error', (error) => {
          unsent = error;
          stream.destroy(error);
        })
        .pipe(stream);
    const status = await new Promise((resolve) =>
      stream.once('response', (headers) => resolve(headers[':status'])).once('close', resolve),
    );
    if (status === 200) return stream;
    if (unsent) throw new HarnessError(unsent.message);
    if (status === undefined) throw await this.#lost('ended early');
    throw new Refusal(String(parseJson(await text(stream.end()))));
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    given: Requests[Name][0],
    body: Readable | Buffer = Buffer.of(),
  ): Promise<Requests[Name][1]> {
    const stream = await this.open(name, given, body);
    try {
      return JSON.parse(await text(stream));
    } catch {
      throw await this.#lost('ended early');
    }
  }

  async put(items: Iterable<Item>): Promise<void> {
    const queue = [...items].values();
    const send = async (): Promise<void> => {
      for (const item of queue) {
        const { path, type, mode, mtimeMs, target } = item;
        const body =
          'content' in item
            ? Buffer.from(item.content)
            : type === 'file'
              ? createReadStream(item.source)
              : undefined;
        await this.ask('put', { path, type, mode, mtimeMs, target }, body);
      }
    };
    await Promise.all(Array.from({ length: filesAtOnce }, send));
  }

  /** Opens these ports on the container's loopback, until the function that it gives is called. */
  async listen(target: Ports): Promise<() => void> {
    const { ports } = target;
    if (ports.length === 0) return () => {};
    const arrivals = await this.open('listen', { ports });
    const take = async (line: string): Promise<void> => {
      const { id, port } = JSON.parse(line) as Arrival;
      if (ports.includes(port)) target.adopt(port, await socketFor(await this.open('accept', { id })));
    };
    linesOf(arrivals, (line) => void take(line).catch(() => {}));
    return () => arrivals.destroy();
  }

  /** Connects to a port in the container. If nothing listens there, the error is no HarnessError. */
  async dial(port: number): Promise<Socket> {
    const stream = await this.open('dial', { port }).catch((error: unknown) => {
      throw error instanceof Refusal ? new Error(error.message) : error;
    });
    return socketFor(stream);
  }

  /** Joins a connection that was made on this machine to a port in the container. */
  async carry(socket: Socket, port: number): Promise<void> {
    const stream = await this.open('dial', { port });
    if (socket.destroyed) stream.destroy();
    else splice(socket, stream);
  }

  /** Ends every connection, and closes the ports. The container stays. */
  disconnect(): void {
    for (const stream of this.#streams) stream.destroy();
  }

  /** No byte passes once this is called. It resolves when the client has gone. */
  async close(): Promise<void> {
    this.#session.destroy();
    this.#client.process.stdin?.end();
    await this.#client.finish(30_000, new AbortController().signal);
  }

  async #lost(what: string): Promise<HarnessError> {
    const exit = (await within(this.#client.ended, 5000))?.value;
    const cause = this.#client.log.trim() || `the engine's client ${exit ? describeExit(exit) : 'is silent'}`;
    return new HarnessError(`the container ${what}: ${cause}`);
  }
}

export function linesOf(stream: Readable, onLine: (line: string) => void): void {
  createInterface({ input: stream })
    .on('line', onLine)
    .on('error', () => {});
}

/** The gateway and HTTP clients need a real socket, so the stream is joined to one end of a pair. */
async function socketFor(stream: ClientHttp2Stream): Promise<Socket> {
  const server = createServer({ allowHalfOpen: true, noDelay: true });
  try {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const near = connect((server.address() as AddressInfo).port, '127.0.0.1');
    const far = await new Promise<Socket>((resolve, reject) => {
      near.once('error', reject);
      // Another program of this machine could get there first.
      server.on('connection', (socket) =>
        socket.remotePort === near.localPort ? resolve(socket) : socket.destroy(),
      );
    });
    if (stream.destroyed) near.destroy();
    else splice(near, stream);
    return far;
  } finally {
    server.close();
  }
}
