import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { WebSocket } from 'ws';
import { Body, type HttpRequest, largestBodyBytes, type Reply } from '../../../core/call.ts';
import { endToEndHeaders, withHeaders } from '../../../core/headers.ts';
import { parseJson } from '../../../core/json.ts';
import type { HeaderList } from '../../../core/step.ts';
import { emptyReply, textReply } from '../../../gateway/protocols/content.ts';
import { numberAt } from '../../../gateway/protocols/models/fields.ts';
import {
  connectionOf,
  endsResponse,
  laneOf,
  switchingProtocols,
} from '../../../gateway/protocols/models/socket-messages.ts';

/** A response under way. Its first event tells whether the reply is a stream or a refusal. */
interface Awaited {
  body: Body;
  resolve(reply: Reply): void;
  reject(error: Error): void;
}

interface Connection {
  socket: WebSocket;
  lanes: Map<string | undefined, Awaited>;
  /** The events that answer no request. */
  others: Body;
}

/** A WebSocket to the upstream for each of the agent's, since the server keeps a conversation on its connection. */
export class UpstreamSockets {
  readonly #origin: string;
  readonly #headers: Record<string, string>;
  readonly #connections = new Map<string | undefined, Connection>();

  /** `headers` are set on every handshake, in place of the agent's. */
  constructor(origin: string, headers: Record<string, string>) {
    this.#origin = origin.replace(/^http/, 'ws');
    this.#headers = headers;
  }

  /** The handshake's `signal` closes the connection. */
  async send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    if (request.method === 'GET') return this.#connect(request, signal);
    const connection = this.#connections.get(connectionOf(request));
    if (!connection) throw new Error('it had closed the WebSocket');
    const text = Buffer.from(request.body).toString();
    connection.socket.send(text);
    if (request.method !== 'POST') return emptyReply(204);
    return new Promise((resolve, reject) =>
      connection.lanes.set(laneOf(parseJson(text)), { body: new Body(), resolve, reject }),
    );
  }

  async #connect(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    const { WebSocket } = await import('ws');
    signal.throwIfAborted();
    const socket = new WebSocket(this.#origin + request.path, {
      headers: Object.fromEntries(withHeaders(passedOn(request.headers), this.#headers)),
      maxPayload: largestBodyBytes,
    });
    const connection: Connection = { socket, lanes: new Map(), others: new Body() };
    signal.addEventListener('abort', () => socket.terminate());
    socket.on('message', (bytes: Buffer) => deliver(bytes.toString(), connection));
    socket.on('close', (code) => {
      this.#connections.delete(connectionOf(request));
      for (const { body, reject } of connection.lanes.values()) {
        body.close('cut');
        reject(new Error(`it closed the WebSocket (${code})`));
      }
      connection.others.close('cut');
    });
    return new Promise((resolve, reject) => {
      let headers: HeaderList = [];
      socket.on('error', reject);
      socket.on('upgrade', ({ rawHeaders }) => {
        headers = passedOn(endToEndHeaders(rawHeaders));
      });
      socket.on('open', () => {
        this.#connections.set(connectionOf(request), connection);
        resolve({ status: switchingProtocols, headers, body: connection.others });
      });
      socket.on('unexpected-response', (_, refusal) =>
        replyOf(refusal)
          .then(resolve, reject)
          .finally(() => socket.terminate()),
      );
    });
  }
}

function deliver(text: string, { lanes, others }: Connection): void {
  const event = parseJson(text);
  const lane = laneOf(event);
  const awaited = lanes.get(lane);
  const bytes = Buffer.from(`data: ${text.replace(/\r\n?|\n/g, '\ndata: ')}\n\n`);
  if (!awaited) return void others.push(bytes);
  const { body, resolve } = awaited;
  const status = endsResponse(event) && body.chunks.length === 0 ? numberAt(event, '/status') : undefined;
  body.push(bytes);
  resolve(
    status && status >= 400
      ? textReply(status, 'application/json', text)
      : { status: 200, headers: [['content-type', 'text/event-stream']], body },
  );
  if (!endsResponse(event)) return;
  body.close('complete');
  lanes.delete(lane);
}

/** Each side of the gateway makes its own handshake. */
function passedOn(headers: HeaderList): HeaderList {
  return headers.filter(([name]) => !/^(sec-websocket-|content-length$)/i.test(name));
}

async function replyOf(response: IncomingMessage): Promise<Reply> {
  const { statusCode: status = 502, rawHeaders } = response;
  return { status, headers: endToEndHeaders(rawHeaders), body: Body.of(await buffer(response)) };
}
