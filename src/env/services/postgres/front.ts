import type { Socket } from 'node:net';
import { Body } from '../../../core/body.ts';
import type { Reply } from '../../../core/call.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { Pass } from '../../../core/service.ts';
import { bytesOf } from '../../../gateway/protocols/frames.ts';
import {
  cutMessage,
  cutOpening,
  Fields,
  type Message,
  message,
  opening,
} from '../../../gateway/protocols/postgres/messages.ts';
import { fatal, postgresProtocol } from '../../../gateway/protocols/postgres/protocol.ts';
import type { Address } from '../wire/address.ts';
import { Conversation } from '../wire/conversation.ts';
import type { Peer } from '../wire/peer.ts';
import { authentication, dial, logIn, type PostgresAddress } from './login.ts';
import { relay } from './relay.ts';

type Talk = Conversation<Message, Message>;
export type Login = Pick<Address, 'user' | 'password' | 'database'>;

const rollbackMs = 5000;

/** What an agent connects to. It takes the slot's login, and leads to this trial's database and no other. */
export class Front {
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
    const talk: Talk = new Conversation(socket, cutOpening, pass);
    this.#connections++;
    // A client that breaks the protocol loses its connection, as it would to the server.
    const end = (): void => {
      talk.end();
      this.#connections--;
      this.#lastClosedAt = performance.now();
    };
    this.#serve(talk).then(end, end);
  }

  /** True while the agent has just gone, and the server may still be rolling back what it left open. */
  get windingDown(): boolean {
    return this.#connections === 0 && performance.now() - this.#lastClosedAt < rollbackMs;
  }

  async #serve(talk: Talk): Promise<void> {
    const { agent } = talk;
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
      return step(talk, 'cancel', {}, async () => {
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
    await step(talk, 'connect', settings, async () => {
      const refusal = this.#refusal(settings, new Fields(answer).text());
      if (refusal) return refusal;
      const link = await logIn(this.#real, settings);
      server = link.server;
      this.#join(talk, server, link.greeting);
      const ready = link.greeting.at(-1)?.type === 'Z';
      return {
        status: ready ? 200 : 400,
        headers: [],
        body: Body.of(bytesOf(link.greeting), ready ? 'complete' : 'cut'),
      };
    });
    if (server) await relay(talk, server);
  }

  #refusal({ user = '', database = user }: Record<string, string>, password: string): Reply | undefined {
    if (user !== this.#login.user || password !== this.#login.password)
      return fatal(401, '28P01', `password authentication failed for user "${user}"`);
    const known = database === this.#login.database || database === this.#real.database;
    return known ? undefined : fatal(404, '3D000', `database "${database}" does not exist`);
  }

  #join(talk: Talk, server: Peer<Message>, greeting: readonly Message[]): void {
    talk.join(server);
    const key = greeting.find(({ type }) => type === 'K')?.body;
    if (!key) return;
    this.#keys.add(key.toString('hex'));
    talk.interrupt = () => void this.#cancel(key).catch(() => {});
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
function step(talk: Talk, name: string, given: JsonObject, send: () => Promise<Reply>): Promise<void> {
  return talk.take({
    request: { method: name, path: '', headers: [], body: new Uint8Array() },
    protocol: postgresProtocol({ kind: 'session', name, effect: 'none', arguments: given }),
    send,
  });
}
