import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { cutValue, encode, isError, type Value, type Words } from '../../../gateway/protocols/redis/resp.ts';
import type { Address } from '../wire/address.ts';
import { Peer } from '../wire/peer.ts';

export interface RedisAddress extends Address {
  tls?: boolean;
}

/** A connection that has logged in and chosen its database. It is not a driver's, since the gateway needs its bytes. */
export class RedisClient {
  readonly peer: Peer<Value>;
  /** Told of each push that comes before a reply. */
  onPush = (_push: Value): void => {};
  #last: Promise<unknown> = Promise.resolve();

  static async open({ host, port, user, password, database, tls }: RedisAddress): Promise<RedisClient> {
    const socket = tls
      ? connectTls({ host, port, servername: isIP(host) ? undefined : host })
      : connect(port, host);
    await once(socket, tls ? 'secureConnect' : 'connect');
    const client = new RedisClient(new Peer(socket.setNoDelay().setKeepAlive(true), cutValue));
    const commands = [
      ...(password ? [['AUTH', user || 'default', password]] : []),
      ...(Number(database) > 0 ? [['SELECT', database]] : []),
    ];
    await client.all(commands).catch((error: unknown) => {
      client.close();
      throw error;
    });
    return client;
  }

  private constructor(peer: Peer<Value>) {
    this.peer = peer;
  }

  /** Sends commands together, and gives their replies, errors among them. */
  pipeline(commands: readonly Words[]): Promise<Value[]> {
    const replies = this.#last.then(() => this.#ask(commands));
    this.#last = replies.catch(() => {});
    return replies;
  }

  /** Like `pipeline`, but rejects on an error. */
  async all(commands: readonly Words[]): Promise<Value[]> {
    const replies = await this.pipeline(commands);
    const error = replies.find(isError);
    if (error) throw new Error(error.data.toString());
    return replies;
  }

  async one(...words: Words): Promise<Value> {
    const [reply] = await this.all([words]);
    if (!reply) throw new Error('the server did not reply');
    return reply;
  }

  async keys(): Promise<Buffer[]> {
    const keys = new Map<string, Buffer>();
    let cursor = '0';
    do {
      const [next, found] = (await this.one('SCAN', cursor, 'COUNT', '1000')).items;
      for (const { data } of found?.items ?? []) keys.set(data.toString('latin1'), data);
      cursor = next?.data.toString() ?? '0';
    } while (cursor !== '0');
    return [...keys.values()];
  }

  close(): void {
    this.peer.socket.destroy();
  }

  async #ask(commands: readonly Words[]): Promise<Value[]> {
    this.peer.write(Buffer.concat(commands.map(encode)));
    const replies: Value[] = [];
    while (replies.length < commands.length) {
      const value = await this.peer.next();
      if (!value) throw new Error('the server closed the connection');
      if (value.type === '>') this.onPush(value);
      else replies.push(value);
    }
    return replies;
  }
}
