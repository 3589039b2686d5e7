import { createParser } from 'eventsource-parser';
import type { WebSocket } from 'ws';
import { type Exchange, type HttpRequest, largestBodyBytes, type Reply } from '../core/call.ts';
import { isEventStream } from '../core/headers.ts';
import { isObject, type Json, parseJson } from '../core/json.ts';
import type { HttpExchange } from './http-exchange.ts';
import { decodedText } from './protocols/content.ts';
import {
  endsResponse,
  laneOf,
  messageRequest,
  switchingProtocols,
} from './protocols/models/socket-messages.ts';

type Take = (exchange: Exchange) => Promise<void>;

/** The close code for a server that could not finish (RFC 6455, 7.4.1). */
const serverFailed = 1011;

/**
 * The agent's end of a WebSocket to a model. The handshake and each message go to `take` as calls of their own, so they
 * are recorded, faulted and replayed as those over HTTP are.
 */
export function carryWebSocket(handshake: HttpExchange, take: Take): Promise<void> {
  async function respond(reply: Reply | null): Promise<void> {
    if (reply?.status !== switchingProtocols) return handshake.respond(reply);
    const socket = await upgraded(handshake, reply);
    if (!socket) return;
    const lanes = new Map<string | undefined, Promise<void>>();
    socket.on('error', () => socket.terminate());
    socket.on('message', (bytes: Buffer) => {
      const message = parseJson(bytes.toString());
      const lane = laneOf(message);
      const request = messageRequest(handshake.request, bytes, message);
      const pass = async (): Promise<void> =>
        handshake.signal.aborted ? undefined : take(exchangeOf(request, lane, socket, handshake.signal));
      // A lane's responses come in turn. Any other message may be meant for the one under way.
      if (request.method === 'POST') lanes.set(lane, (lanes.get(lane) ?? Promise.resolve()).then(pass));
      else void pass();
    });
    for await (const text of eventsOf(reply)) socket.send(text);
    await Promise.all(lanes.values());
    socket.close(serverFailed);
  }
  return take({ ...handshake, respond });
}

/** Undefined if the handshake was not valid, or the agent has gone. */
async function upgraded(
  { incoming, socket, signal }: HttpExchange,
  reply: Reply,
): Promise<WebSocket | undefined> {
  const { WebSocketServer } = await import('ws');
  if (!incoming || signal.aborted) return undefined;
  const server = new WebSocketServer({ noServer: true, maxPayload: largestBodyBytes });
  server.on('headers', (lines) => lines.push(...reply.headers.map(([name, value]) => `${name}: ${value}`)));
  // The HTTP server took this for a plain request, and would read the frames as more of them.
  socket.removeAllListeners('data');
  let accepted: WebSocket | undefined;
  server.handleUpgrade(incoming, socket, Buffer.alloc(0), (opened) => {
    accepted = opened;
  });
  return accepted;
}

function exchangeOf(
  request: HttpRequest,
  lane: string | undefined,
  socket: WebSocket,
  signal: AbortSignal,
): Exchange {
  /** A reply that Seatrial wrote does not name its lane. */
  const send = (text: string, event: Json | undefined): void =>
    socket.send(
      lane && isObject(event) && !event.stream_id ? JSON.stringify({ ...event, stream_id: lane }) : text,
    );

  async function respond(reply: Reply | null): Promise<void> {
    if (!reply) return socket.terminate();
    if (!isEventStream(reply.headers)) {
      const error = await errorEvent(reply);
      return error ? send(JSON.stringify(error), error) : undefined;
    }
    for await (const text of eventsOf(reply)) {
      const event = parseJson(text);
      send(text, event);
      // What follows an error would be taken for the next response's.
      if (endsResponse(event)) return reply.body.settled();
    }
    // A response has no end of its own here, so one that is cut short takes the connection with it.
    socket.close(serverFailed);
  }
  return { request, signal, respond, hangUp: () => socket.terminate() };
}

/** What would be a status and headers over HTTP is part of an event. */
async function errorEvent({ status, headers, body }: Reply): Promise<Json> {
  await body.settled();
  const data = parseJson(decodedText(body.bytes(), headers));
  if (!isObject(data) || !isObject(data.error)) return null;
  if (data.type === 'error') return data;
  const waits = Object.fromEntries(headers.filter(([name]) => name.startsWith('retry-after')));
  return { type: 'error', status, error: { ...data.error, headers: waits } };
}

async function* eventsOf({ body }: Reply): AsyncGenerator<string> {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  const decoder = new TextDecoder();
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    yield* events.splice(0);
  }
}
