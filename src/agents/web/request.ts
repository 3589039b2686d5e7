import { request } from 'node:http';
import type { Socket } from 'node:net';
import { codeOf, messageOf } from '../../core/errors.ts';
import { bodyText, endToEndHeaders } from '../../core/headers.ts';
import type { HeaderList } from '../../core/step.ts';
import { decoded } from '../../gateway/protocols/content.ts';

export interface WebRequest {
  method: 'GET' | 'POST';
  url: URL;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export interface WebReply {
  status: number;
  headers: HeaderList;
  text: string;
}

export type Delivery =
  | ({ type: 'reply' } & WebReply)
  /** `unsent`: the agent never got the request. `broken`: it did, and no whole reply came. */
  | { type: 'unsent' | 'broken'; reason: string };

export interface Sending {
  /** Never rejects. */
  delivery: Promise<Delivery>;
  connected(): boolean;
  cancel(): void;
}

const largestReplyBytes = 16 * 1024 * 1024;

/**
 * One request on a connection of its own, so that a failure to connect is never mistaken for the agent's.
 * `socket` is that connection, if it is made already.
 */
export async function send({ method, url, headers, body }: WebRequest, socket?: Socket): Promise<Sending> {
  const secure = url.protocol === 'https:';
  const open = secure ? (await import('node:https')).request : request;
  const outgoing = open(url, {
    method,
    headers,
    ...(socket ? { createConnection: () => socket } : { agent: false }),
  });
  let connected = socket !== undefined;
  outgoing.once('socket', (own) =>
    own.once(secure ? 'secureConnect' : 'connect', () => {
      connected = true;
    }),
  );
  const delivery = new Promise<Delivery>((resolve) => {
    const fail = (error: unknown): void =>
      resolve(
        connected
          ? {
              type: 'broken',
              reason: `broke off before its reply was whole (${codeOf(error) ?? messageOf(error)})`,
            }
          : { type: 'unsent', reason: messageOf(error) },
      );
    outgoing.on('error', fail).once('response', (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on('error', fail).on('data', (bytes: Buffer) => {
        chunks.push(bytes);
        size += bytes.length;
        if (size <= largestReplyBytes) return;
        resolve({ type: 'broken', reason: 'sent over 16 MB' });
        outgoing.destroy();
      });
      incoming.once('end', () => {
        const headers = endToEndHeaders(incoming.rawHeaders);
        const bytes = decoded(Buffer.concat(chunks), headers);
        const text = bytes && bodyText(bytes, headers);
        resolve(
          text === undefined
            ? { type: 'broken', reason: 'sent a body that does not decompress' }
            : { type: 'reply', status: incoming.statusCode ?? 0, headers, text },
        );
      });
    });
  });
  outgoing.end(body);
  return { delivery, connected: () => connected, cancel: () => outgoing.destroy() };
}
