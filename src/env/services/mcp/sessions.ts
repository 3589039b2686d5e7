import { type HttpRequest, isSuccess } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { firstMessage, messageIn } from '../../../gateway/protocols/mcp/framing.ts';
import { isResponse, sessionHeader } from '../../../gateway/protocols/mcp/message.ts';
import type { Send } from './server.ts';

/** The `initialize` request that began each session, by the id that the client holds. */
export type Handshakes = Map<string, HttpRequest>;

/** Agents that start afresh leave a session behind in every trial, so only those used most recently are kept. */
const sessionsKept = 256;

const initialized = Buffer.from(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/initialized' }));

/**
 * Lets a client that outlives its trial, as one in an agent's module does, go on with the next trial's server.
 * That server is given the client's handshake again, and the client keeps the session id that it knows.
 */
export function carryingSessions(send: Send, handshakes: Handshakes): Send {
  /** What this trial's server calls each session. */
  const current = new Map<string, Promise<string>>();

  function remember(session: string, handshake: HttpRequest): void {
    handshakes.delete(session);
    handshakes.set(session, handshake);
    for (const old of [...handshakes.keys()].slice(0, -sessionsKept)) handshakes.delete(old);
  }

  return async (request, signal) => {
    if (messageIn(request)?.method === 'initialize') {
      const reply = await send(request, signal);
      const session = header(reply.headers, sessionHeader);
      if (session) {
        remember(session, request);
        current.set(session, Promise.resolve(session));
      }
      return reply;
    }
    const known = header(request.headers, sessionHeader) ?? '';
    const handshake = handshakes.get(known);
    if (handshake && !current.has(known)) {
      remember(known, handshake);
      current.set(
        known,
        shakeHands(send, handshake).then((session) => session ?? known),
      );
    }
    const session = await current.get(known);
    if (session === undefined || session === known) return send(request, signal);
    const headers = withHeaders(request.headers, { [sessionHeader]: session });
    const reply = await send({ ...request, headers }, signal);
    return { ...reply, headers: withoutHeaders(reply.headers, [sessionHeader]) };
  };
}

/** No one call may cancel this, since all of the session's calls wait for it. */
async function shakeHands(send: Send, handshake: HttpRequest): Promise<string | undefined> {
  const { signal } = new AbortController();
  const reply = await send(handshake, signal);
  const session = header(reply.headers, sessionHeader);
  if (!session || !isSuccess(reply)) return undefined;
  await firstMessage(reply, isResponse);
  const headers = withHeaders(withoutHeaders(handshake.headers, ['content-length', 'content-encoding']), {
    [sessionHeader]: session,
  });
  await send({ ...handshake, headers, body: initialized }, signal);
  return session;
}
