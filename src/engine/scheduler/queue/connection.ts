import { Redis } from 'ioredis';
import { InputError, messageOf } from '../../../core/errors.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { within } from '../../../core/time.ts';
import { type Announcement, beatMs, type ToCoordinator, type ToWorker } from './messages.ts';

/** Results that no coordinator collects are dropped after a week. */
const keptSeconds = 7 * 24 * 3600;

/** The connections to the queue's Redis. After the first success they reconnect without limit, and commands wait meanwhile. */
export class QueueConnection {
  readonly redis: Redis;
  /** Without any password. */
  readonly address: string;
  readonly #subscriber: Redis;
  readonly #listeners = new Map<string, (message: never) => void>();

  static async open(queue: string, onWarning?: (warning: string) => void): Promise<QueueConnection> {
    const connection = new QueueConnection(queue);
    let failure: unknown;
    connection.redis.once('error', (error) => {
      failure = error;
    });
    await Promise.all([connection.redis.connect(), connection.#subscriber.connect()]).catch(
      (error: unknown) => {
        failure ??= error;
      },
    );
    if (failure) {
      connection.close();
      throw new InputError(
        `cannot use the queue at ${connection.address} (${messageOf(failure)}). Check the address, and any password in SEATRIAL_QUEUE_PASSWORD.`,
      );
    }
    const warnOfLoss = (): unknown =>
      connection.redis.once('reconnecting', () => {
        onWarning?.(`Lost the queue at ${connection.address}. Waiting for it to come back.`);
        connection.redis.once('ready', () => {
          onWarning?.(`The queue at ${connection.address} is back.`);
          warnOfLoss();
        });
      });
    warnOfLoss();
    return connection;
  }

  private constructor(queue: string) {
    const url = URL.canParse(queue) ? new URL(queue) : undefined;
    if (!url || !/^rediss?:$/.test(url.protocol) || !url.hostname || !/^(\/\d*)?$/.test(url.pathname))
      throw new InputError(
        'the queue must be an address such as redis://127.0.0.1:6379, or rediss:// for TLS.',
      );
    this.address = `${url.protocol}//${url.host}${url.pathname}`;
    this.redis = new Redis(queue, {
      lazyConnect: true,
      maxRetriesPerRequest: null,
      retryStrategy: (tries) => Math.min(tries * 100, beatMs),
      keepAlive: 5000,
      ...(!url.password && { password: process.env.SEATRIAL_QUEUE_PASSWORD }),
    });
    this.#subscriber = this.redis.duplicate();
    for (const client of [this.redis, this.#subscriber]) client.on('error', () => {});
    this.#subscriber.on('message', (channel: string, text: string) => {
      const message = parseJson(text);
      if (isObject(message)) this.#listeners.get(channel)?.(message as never);
    });
  }

  get up(): boolean {
    return this.redis.status === 'ready' && this.#subscriber.status === 'ready';
  }

  onAnnouncement(listener: (message: Announcement) => void): Promise<void> {
    return this.#listen('runs', listener);
  }

  announce(message: Announcement): Promise<number> {
    return this.#publish('runs', message);
  }

  asCoordinator(run: string, listener: (message: ToCoordinator) => void): Promise<void> {
    return this.#listen(`run:${run}`, listener);
  }

  /** Returns how many subscribers received it. */
  tellCoordinator(run: string, message: ToCoordinator): Promise<number> {
    return this.#publish(`run:${run}`, message);
  }

  asWorker(worker: string, listener: (message: ToWorker) => void): Promise<void> {
    return this.#listen(`worker:${worker}`, listener);
  }

  tellWorker(worker: string, message: ToWorker): Promise<number> {
    return this.#publish(`worker:${worker}`, message);
  }

  /** A result waits in Redis, so that it outlives both the worker and the coordinator. */
  async keepResult(run: string, trial: string, attempt: number, packed: Buffer): Promise<void> {
    await this.redis.set(resultKey(run, trial, attempt), packed, 'EX', keptSeconds);
  }

  result(run: string, trial: string, attempt: number): Promise<Buffer | null> {
    return this.redis.getBuffer(resultKey(run, trial, attempt));
  }

  async dropResult(run: string, trial: string, attempt: number): Promise<void> {
    await this.redis.del(resultKey(run, trial, attempt));
  }

  /** Waits a short time for final messages, which must not delay an exit when Redis is down. */
  async briefly(work: Promise<unknown>): Promise<void> {
    await within(
      work.catch(() => {}),
      this.up ? 3 * beatMs : 0,
    );
  }

  close(): void {
    for (const client of [this.redis, this.#subscriber]) client.disconnect();
  }

  async #listen(name: string, listener: (message: never) => void): Promise<void> {
    this.#listeners.set(this.#channel(name), listener);
    await this.#subscriber.subscribe(this.#channel(name));
  }

  #publish(name: string, message: object): Promise<number> {
    return this.redis.publish(this.#channel(name), JSON.stringify(message)).catch(() => 0);
  }

  /** Channels are common to all of a server's databases, and queues are not. */
  #channel(name: string): string {
    return `seatrial:${this.redis.options.db ?? 0}:${name}`;
  }
}

function resultKey(run: string, trial: string, attempt: number): string {
  return `seatrial:result:${run}:${trial}:${attempt}`;
}
