import { Body } from '../../../core/body.ts';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import type { Endpoint } from '../../../core/service.ts';
import { jsonReply } from '../../../gateway/protocols/content.ts';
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
import type { Send } from './server.ts';

interface Settings extends McpSettings {
  /** Kept up to date from the lists that pass. */
  tools: Map<string, JsonObject>;
  disposable: boolean;
}

export function mcpEndpoint(send: Send, settings: Settings): Endpoint {
  /** The session and id of each write that the server has not answered. */
  const writes = new Set<{ session: string | undefined; id: Json | undefined }>();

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
    protocolFor: (request) => mcpProtocol(request, settings),
    async send({ request, effect }, signal) {
      const refused = refusalOf(request);
      if (refused) return refused;
      if (silencesWrite(request))
        return { status: 202, headers: [['content-length', '0']], body: Body.of('') };
      if (effect === 'write') return write(request, signal);
      const reply = await send(request, signal);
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
