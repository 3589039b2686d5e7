import type { Socket } from 'node:net';
import type { Reply } from '../../../core/call.ts';
import { Body } from '../../../core/call.ts';
import { atPointer } from '../../../core/json.ts';
import type { Pass } from '../../../core/service.ts';
import { bytesOf } from '../../../gateway/protocols/frames.ts';
import {
  type CommandTable,
  errorReply,
  meaningOf,
  redisProtocol,
} from '../../../gateway/protocols/redis/protocol.ts';
import {
  type Command,
  cutCommand,
  encode,
  isError,
  type Value,
  type Words,
} from '../../../gateway/protocols/redis/resp.ts';
import { ProxiedConnection } from '../wire/connection.ts';
import type { Peer } from '../wire/peer.ts';
import { RedisClient } from './client.ts';
import type { Lease } from './servers.ts';

export interface ProxyOptions {
  lease: Lease;
  table: CommandTable;
  /** The one that the agent must give. */
  password: string;
}

const blocking = /^(B[LRZ]\w*(POP|MOVE)\w*|XREAD(GROUP)?|WAIT(AOF)?)$/;
const subscribing = /^[PS]?(UN)?SUBSCRIBE$/;
/** These have one reply for each channel, so a PING of ours after them shows where they end. */
const endMark = 'seatrial: end of replies';

/** One connection of an agent's. It takes the slot's password, and leads to this trial's database and no other. */
export class RedisProxy {
  readonly #connection: ProxiedConnection<Command, Value>;
  readonly #options: ProxyOptions;
  #server: Peer<Value> | undefined;
  #loggedIn = false;
  /** Only in RESP2, where a message looks like a reply. */
  #subscribed = false;
  /** The writes that MULTI has queued, each as its command and key. */
  #transaction: Set<string> | undefined;

  constructor(socket: Socket, pass: Pass, options: ProxyOptions) {
    this.#connection = new ProxiedConnection(socket, cutCommand, pass);
    this.#options = options;
  }

  async serve(): Promise<void> {
    const connection = this.#connection;
    try {
      for (
        let next = await connection.agent.next();
        next && !connection.over;
        next = await connection.agent.next()
      )
        if (next.words.length > 0) await this.#take(next.words);
    } catch {
      connection.agent.write(Buffer.from('-ERR Protocol error\r\n'));
    }
    connection.end();
  }

  #take(words: readonly Buffer[]): Promise<void> {
    const login = loginIn(words);
    const shown = login ? login.replaced('[redacted]', '[redacted]').map((word) => Buffer.from(word)) : words;
    const { effect, ...meaning } = meaningOf(shown, this.#options.table);
    const { name } = meaning;
    const queued = this.#transaction && name !== 'EXEC';
    const commits = name === 'EXEC' && this.#transaction?.size ? [...this.#transaction] : undefined;
    const key = atPointer(meaning.arguments, '/key');
    const write = effect === 'write' ? `${name}${typeof key === 'string' ? ` ${key}` : ''}` : undefined;
    return this.#connection.take({
      request: { method: name, path: '', headers: [], body: encode(shown) },
      protocol: redisProtocol({ ...meaning, commits, effect: queued ? 'none' : commits ? 'write' : effect }),
      blocks: !queued && blocking.test(name),
      send: async () => this.#refusal(name, words, login) ?? this.#forward(name, words, login, write),
      refused: async () => {
        // An error while queueing dooms the transaction, so the server must meet one too.
        if (queued) await this.#ask('', ['fault injected by seatrial']);
        return new Uint8Array();
      },
    });
  }

  #refusal(name: string, words: readonly Buffer[], login: Login | undefined): Reply | undefined {
    if (login && (login.user !== 'default' || login.password !== this.#options.password))
      return errorReply(401, 'WRONGPASS invalid username-password pair or user is disabled.');
    if (!login && !this.#loggedIn && name !== 'QUIT')
      return errorReply(401, 'NOAUTH Authentication required.');
    if (/^client,reply,(off|skip)$/i.test(words.slice(0, 3).join()))
      return errorReply(400, 'ERR CLIENT REPLY is not supported through Seatrial');
    // RESET needs no permission, and would make this the shared server's default user in its first database.
    if (name === 'RESET' && this.#options.lease.shared)
      return errorReply(400, 'ERR RESET is not allowed on a shared server');
    return undefined;
  }

  async #forward(name: string, words: Words, login: Login | undefined, write?: string): Promise<Reply> {
    const { address, shared } = this.#options.lease;
    const own = shared && name === 'FLUSHALL' ? ['FLUSHDB', ...words.slice(1)] : words;
    const values = await this.#ask(name, login?.replaced(address.user, address.password || 'none') ?? own);
    const failed = values.some(isError);
    if (login && !failed) this.#loggedIn = true;
    if (name === 'RESET') this.#loggedIn = this.#subscribed = false;
    if (name === 'MULTI' && !failed) this.#transaction = new Set();
    else if (/^(EXEC|DISCARD|RESET)$/.test(name)) this.#transaction = undefined;
    else if (write) this.#transaction?.add(write);
    return { status: failed ? 400 : 200, headers: [], body: Body.of(bytesOf(values)) };
  }

  async #ask(name: string, words: Words): Promise<Value[]> {
    if (!this.#server) {
      this.#server = (await RedisClient.open(this.#options.lease.address)).peer;
      this.#connection.join(this.#server);
    }
    const marked = subscribing.test(name) && !this.#transaction;
    this.#server.write(Buffer.concat([encode(words), ...(marked ? [encode(['PING', endMark])] : [])]));
    const values: Value[] = [];
    for (let value = await this.#server.next(); value; value = await this.#server.next()) {
      const [first, second] = value.items;
      const isMessage =
        value.type === '>' || (this.#subscribed && /^[ps]?message$/.test(String(first?.data)));
      if (!marked && !isMessage) return [value];
      if (!marked) this.#connection.agent.write(value.bytes);
      else if (
        value.type === '>' ||
        (first && String(first.data) !== 'pong') ||
        String((second ?? value).data) !== endMark
      )
        values.push(value);
      else {
        this.#subscribed = value.type === '*';
        return values;
      }
    }
    throw new Error('the server closed the connection');
  }
}

interface Login {
  user: string;
  password: string;
  /** The same command with other credentials. */
  replaced(user: string, password: string): Words;
}

/** The credentials in `AUTH [user] password` or `HELLO version AUTH user password`. */
function loginIn(words: readonly Buffer[]): Login | undefined {
  if (!/^(auth|hello)$/i.test(String(words[0]))) return undefined;
  const at = words.findIndex((word) => /^auth$/i.test(word.toString())) + 1;
  if (at === 0) return undefined;
  const given = words.slice(at, at + 2).map(String);
  return {
    user: (given.length === 2 && given[0]) || 'default',
    password: given.at(-1) ?? '',
    replaced: (user, password) => [...words.slice(0, at), user, password, ...words.slice(at + 2)],
  };
}
