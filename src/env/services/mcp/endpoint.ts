import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import type { Endpoint } from '../../../core/service.ts';
import { emptyReply, jsonReply } from '../../../gateway/protocols/content.ts';
import { firstMessage, messageIn } from '../../../gateway/protocols/mcp/framing.ts';
import {
  errorCodes,
  errorResponse,
  isResponse,
  listedTools,
  sessionHeader,
} from '../../../gateway/protocols/mcp/message.ts';
import { type McpSettings, mcpProtocol } from '../../../gateway/protocols/mcp/protocol.ts';
import { endpointPath } from './offer.ts';
import type { Send } from './servers.ts';
import { Tasks } from './tasks.ts';

interface Settings extends McpSettings {
  /** Kept up to date from the lists that pass. */
  tools: Map<string, JsonObject>;
  disposable: boolean;
}

export function mcpEndpoint(send: Send, settings: Settings): Endpoint {
  /** The session and id of each write that the server has not answered. */
  const writes = new Set<{ session: string | undefined; id: Json | undefined }>();

  const tasks = new Tasks(send);

  /** After a cancellation, or the end of its session, a server does not say whether or when a write was done. */
  function silencesWrite(request: HttpRequest): boolean {
    if (writes.size === 0) return false;
    const open = [...writes].filter(({ session }) => session === header(request.headers, sessionHeader));
    if (request.method === 'DELETE') return open.length > 0;
    const message = messageIn(request);
    return (
      message?.method === 'notifications/cancelled' && open.some(({ id }) => id === message.params.requestId)
    );
  }

  async function write(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    const open = { session: header(request.headers, sessionHeader), id: messageIn(request)?.id };
    const forget = (): boolean => writes.delete(open);
    writes.add(open);
    const reply = send(request, signal);
    void reply.then((given) => firstMessage(given, isResponse)).then(forget, forget);
    // A server may send a stream's headers before it starts work.
    await firstMessage(await reply, () => true);
    return reply;
  }

  return {
    disposable: settings.disposable,
    protocolFor: (request) => mcpProtocol(request, { ...settings, tasks: tasks.tools }),
    unfinished: () => tasks.unfinished(),
    async send(call, signal) {
      const { request, effect } = call;
      const refused = refusalOf(request);
      if (refused) return refused;
      if (silencesWrite(request) || (request.method === 'DELETE' && (await tasks.areWritingFor(request))))
        return emptyReply(202);
      const reply = await (effect === 'write' ? write : send)(request, signal);
      if (messageIn(request)?.method === 'tools/call') void tasks.learn(call, reply);
      if (messageIn(request)?.method === 'tools/list') void learnTools(reply, settings.tools);
      return reply;
    },
  };
}

/** What cannot be read as one message is kept from the server, or it could hold a tool call that no check sees. */
function refusalOf(request: HttpRequest): Reply | undefined {
  const refusal = (status: number, reason: string): Reply =>
    jsonReply(status, errorResponse(undefined, errorCodes.invalidRequest, reason));
  if (request.path.replace(/\/?(\?.*)?$/, '') !== endpointPath)
    return refusal(404, `The MCP endpoint is ${endpointPath}.`);
  return request.method === 'POST' && !messageIn(request)
    ? refusal(400, 'Send one JSON-RPC message in each request. Batches are not supported.')
    : undefined;
}

async function learnTools(reply: Reply, tools: Settings['tools']): Promise<void> {
  const response = await firstMessage(reply, isResponse);
  for (const [name, tool] of response ? listedTools(response) : []) tools.set(name, tool);
}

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
