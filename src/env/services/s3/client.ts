import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import type { HeaderList } from '../../../core/step.ts';
import { pathOf } from '../../../gateway/protocols/s3/operation.ts';
import { textsIn } from '../../../gateway/protocols/s3/xml.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';

/** A server, and the key that may make buckets on it. */
export interface Account {
  url: string;
  region: string;
  accessKeyId: string;
  secretAccessKey: string;
}

interface Request {
  bucket?: string;
  key?: string;
  query?: Record<string, string>;
  headers?: HeaderList;
  body?: Uint8Array;
}

export interface Client {
  origin: string;
  /** Signs a request with the account's key. */
  send(request: HttpRequest, signal: AbortSignal): Promise<Reply>;
  /** A request of our own, with the whole of its reply. Rejects unless it succeeds or has a `tolerated` status. */
  ask(method: string, request: Request, tolerated?: readonly number[]): Promise<Reply>;
  close(): Promise<void>;
}

const patienceMs = 60_000;

export async function connect({ url, ...key }: Account): Promise<Client> {
  const { AwsV4Signer } = await import('aws4fetch');
  const { origin } = new URL(url);
  const upstream = await Upstream.at(origin);
  const cache = new Map<string, ArrayBuffer>();

  const send: Client['send'] = async (request, signal) => {
    const { method, path, headers } = request;
    const signer = new AwsV4Signer({
      ...key,
      service: 's3',
      cache,
      allHeaders: true,
      method,
      headers,
      url: origin + path,
    });
    return upstream.send({ ...request, headers: [...(await signer.sign()).headers] }, signal);
  };

  return {
    origin,
    send,
    async ask(
      method,
      { bucket = '', key = '', query, headers = [], body = new Uint8Array() },
      tolerated = [],
    ) {
      const path = pathOf({ bucket, key, query: new URLSearchParams(query) });
      const reply = await send({ method, path, headers, body }, AbortSignal.timeout(patienceMs));
      await reply.body.settled();
      if (reply.body.state === 'cut')
        throw new HarnessError(`the reply to ${method} ${path} broke off, or is over 128 MB`);
      if (isSuccess(reply) || tolerated.includes(reply.status)) return reply;
      const why = ['Code', 'Message'].flatMap((name) => textsIn(textOf(reply), name)).join(': ');
      throw new HarnessError(`the server answered ${method} ${path} with ${reply.status} ${why}`.trim());
    },
    close: () => upstream.close(),
  };
}

export function textOf({ body }: Reply): string {
  return body.bytes().toString();
}

/** Does the work for each item, a few at a time. Nothing is still under way when it rejects. */
export async function inBatches<Item>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const queue = [...items].values();
  const lanes = Array.from({ length: 8 }, async () => {
    for (const item of queue) await work(item);
  });
  for (const lane of await Promise.allSettled(lanes)) if (lane.status === 'rejected') throw lane.reason;
}
