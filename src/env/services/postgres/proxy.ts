import type { Socket } from 'node:net';
import type { Reply } from '../../../core/call.ts';
import { Body } from '../../../core/call.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { Pass } from '../../../core/service.ts';
import { bytesOf, framesIn, limitBytes } from '../../../gateway/protocols/frames.ts';
import {
  cutMessage,
  cutOpening,
  Fields,
  type Message,
  message,
  opening,
} from '../../../gateway/protocols/postgres/messages.ts';
import { fatal, postgresProtocol } from '../../../gateway/protocols/postgres/protocol.ts';
import { Session } from '../../../gateway/protocols/postgres/session.ts';
import type { Address } from '../wire/address.ts';
import { ProxiedConnection } from '../wire/connection.ts';
import type { Peer } from '../wire/peer.ts';
import { authentication, dial, logIn, type PostgresAddress } from './login.ts';

type Connection = ProxiedConnection<Message, Message>;
export type Login = Pick<Address, 'user' | 'password' | 'database'>;

const rollbackMs = 5000;

/** What an agent connects to. It takes the slot's login, and leads to this trial's database and no other. */
export class PostgresProxy {
  readonly #login: Login;
  readonly #real: PostgresAddress;
  /** The keys that cancel this trial's statements. */
  readonly #keys = new Set<string>();
  #connections = 0;
  #lastClosedAt = Number.NEGATIVE_INFINITY;

  constructor(login: Login, real: PostgresAddress) {
    this.#login = login;
    this.#real = real;
  }

  accept(socket: Socket, pass: Pass): void {
    const connection: Connection = new ProxiedConnection(socket, cutOpening, pass);
    this.#connections++;
    // A client that breaks the protocol loses its connection, as it would to the server.
    const end = (): void => {
      connection.end();
      this.#connections--;
      this.#lastClosedAt = performance.now();
    };
    this.#serve(connection).then(end, end);
  }

  /** True while the agent has just gone, and the server may still be rolling back what it left open. */
  get windingDown(): boolean {
    return this.#connections === 0 && performance.now() - this.#lastClosedAt < rollbackMs;
  }

  async #serve(connection: Connection): Promise<void> {
    const { agent } = connection;
    let first = await agent.next();
    while (first && [opening.ssl, opening.gss].includes(first.body.readInt32BE())) {
      agent.write(Buffer.from('N'));
      first = await agent.next();
    }
    if (!first) return;
    const fields = new Fields(first);
    const version = fields.int32();
    if (version === opening.cancel) {
      const key = first.body.subarray(4);
      return step(connection, 'cancel', {}, async () => {
        if (this.#keys.has(key.toString('hex'))) await this.#cancel(key);
        return { status: 200, headers: [], body: Body.of('') };
      });
    }

    const given: [string, string][] = [];
    for (let name = fields.text(); name; name = fields.text()) given.push([name, fields.text()]);
    const extensions = given.map(([name]) => name).filter((name) => name.startsWith('_pq_.'));
    if (version !== opening.version3 || extensions.length > 0)
      agent.write(message('v', opening.version3, extensions.length, ...extensions));
    const settings = Object.fromEntries(given.filter(([name]) => !extensions.includes(name)));
    agent.cut = cutMessage;
    agent.write(message('R', authentication.cleartext));
    const answer = await agent.next();
    if (answer?.type !== 'p') return;

    let server: Peer<Message> | undefined;
    await step(connection, 'connect', settings, async () => {
      const refusal = this.#refusal(settings, new Fields(answer).text());
      if (refusal) return refusal;
      const link = await logIn(this.#real, settings);
      server = link.server;
      this.#join(connection, server, link.greeting);
      const ready = link.greeting.at(-1)?.type === 'Z';
      return {
        status: ready ? 200 : 400,
        headers: [],
        body: Body.of(bytesOf(link.greeting), ready ? 'complete' : 'cut'),
      };
    });
    if (server) await relay(connection, server);
  }

  #refusal({ user = '', database = user }: Record<string, string>, password: string): Reply | undefined {
    if (user !== this.#login.user || password !== this.#login.password)
      return fatal(401, '28P01', `password authentication failed for user "${user}"`);
    const known = database === this.#login.database || database === this.#real.database;
    return known ? undefined : fatal(404, '3D000', `database "${database}" does not exist`);
  }

  #join(connection: Connection, server: Peer<Message>, greeting: readonly Message[]): void {
    connection.join(server);
    const key = greeting.find(({ type }) => type === 'K')?.body;
    if (!key) return;
    this.#keys.add(key.toString('hex'));
    connection.interrupt = () => void this.#cancel(key).catch(() => {});
  }

  /** The server closes the connection once it has passed the request on. */
  async #cancel(key: Buffer): Promise<void> {
    const socket = await dial(this.#real);
    socket.on('error', () => {}).resume();
    socket.write(message('', opening.cancel, key));
    await new Promise((resolve) => socket.once('close', resolve));
  }
}

/** Its request has no body, which would hold a password or a key. */
function step(
  connection: Connection,
  name: string,
  given: JsonObject,
  send: () => Promise<Reply>,
): Promise<void> {
  return connection.take({
    request: { method: name, path: '', headers: [], body: new Uint8Array() },
    protocol: postgresProtocol({ kind: 'session', name, effect: 'none', arguments: given }),
    send,
  });
}

interface Peers {
  agent: Peer<Message>;
  server: Peer<Message>;
  session: Session;
}

const flush = message('H');

/** Carries the requests of a connection that has logged in, each as one call. */
async function relay(connection: ProxiedConnection<Message, Message>, server: Peer<Message>): Promise<void> {
  const peers: Peers = { agent: connection.agent, server, session: new Session() };
  for await (const request of requestsOf(connection.agent)) {
    if (connection.over) return;
    const { protocol, body, mayWrite } = peers.session.asked(request);
    await connection.take({
      request: { method: request.map(({ type }) => type).join(''), path: '', headers: [], body },
      protocol,
      mayWrite,
      send: async () => replyOf(await ask(request, peers), server),
      refused: async () => bytesOf((await ask(failing(request), peers)).filter(({ type }) => type === 'Z')),
    });
  }
}

/** Groups messages so that each group runs at most one statement text, and ends where the client may wait. */
async function* requestsOf(agent: Peer<Message>): AsyncGenerator<Message[]> {
  let request: Message[] = [];
  for (let next = await agent.next(); next && next.type !== 'X'; next = await agent.next()) {
    // The server ignores the rest of a COPY that has failed, and a Flush with nothing to flush.
    if ('dcf'.includes(next.type) || (next.type === 'H' && request.length === 0)) continue;
    const executes = request.some(({ type }) => type === 'E');
    if (request.length > 0 && ('QF'.includes(next.type) || (executes && 'PBE'.includes(next.type)))) {
      yield request;
      request = [];
    }
    request.push(next);
    if ('PBDEC'.includes(next.type) || (next.type === 'H' && agent.peek()?.type === 'S')) continue;
    yield request;
    request = [];
  }
}

/** Sends a request, and gives every message of its answer. */
async function ask(request: readonly Message[], peers: Peers): Promise<Message[]> {
  const { server, session } = peers;
  const last = request.at(-1)?.type ?? '';
  const untilReady = last === 'S' || (!session.skipping && 'QF'.includes(last));
  server.write(untilReady ? bytesOf(request) : Buffer.concat([bytesOf(request), flush]));
  // Without a ReadyForQuery to wait for, each of these messages has one last answer, unless an error ends them all.
  let awaited = session.skipping ? 0 : request.filter(({ type }) => 'PBDEC'.includes(type)).length;
  const reply: Message[] = [];
  let size = 0;
  while (untilReady || awaited > 0) {
    const said = await server.next();
    if (!said) break;
    reply.push(said);
    size += said.bytes.length;
    if (size > limitBytes) throw new Error('the reply is too large for the gateway');
    if (said.type === 'Z') break;
    if (said.type === 'G') await copyIn(reply.splice(0), last, peers);
    else if (said.type === 'E') awaited = 0;
    else if ('123TnCIs'.includes(said.type)) awaited--;
  }
  session.answered(request, reply);
  return reply;
}

/** The client sends nothing until it is told to, so this much of the reply cannot wait for a fault. */
async function copyIn(soFar: readonly Message[], last: string, { agent, server }: Peers): Promise<void> {
  agent.write(bytesOf(soFar));
  let next = await agent.next();
  for (; next && 'dHS'.includes(next.type); next = await agent.next()) server.write(next.bytes);
  server.write(next && 'cf'.includes(next.type) ? next.bytes : message('f', 'the client went away'));
  if (last === 'Q') return;
  // The server ignored the Sync or Flush that came with the statement, so the client sends another.
  if (last !== 'S') return server.write(flush);
  do next = await agent.next();
  while (next?.type === 'H');
  server.write(message('S'));
}

/** A request of the same shape that the server will reject, so that it aborts the transaction as the fault's error implies. */
function failing(request: readonly Message[]): Message[] {
  const last = request.at(-1)?.type;
  const invalid = 'fault injected by seatrial';
  const messages = last === 'Q' ? [message('Q', invalid)] : [message('P', '', invalid, Buffer.alloc(2))];
  return framesIn(Buffer.concat(last === 'S' ? [...messages, message('S')] : messages), cutMessage);
}

function replyOf(messages: readonly Message[], server: Peer<Message>): Reply {
  if (!server.open && messages.length === 0) throw new Error('the server closed the connection');
  const status = messages.some(({ type }) => type === 'E') ? 400 : 200;
  return { status, headers: [], body: Body.of(bytesOf(messages), server.open ? 'complete' : 'cut') };
}
