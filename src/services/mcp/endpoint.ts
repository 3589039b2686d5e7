import type { HttpRequest, Reply } from '../../core/call.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Endpoint } from '../../core/service.ts';
import { jsonReply } from '../../protocols/content.ts';
import { firstMessage, messageIn } from '../../protocols/mcp/framing.ts';
import { errorCodes, errorResponse, isResponse, listedTools } from '../../protocols/mcp/message.ts';
import { type McpSettings, mcpProtocol } from '../../protocols/mcp/protocol.ts';
import { endpointPath } from './offer.ts';
import type { Send } from './server.ts';

interface Settings extends McpSettings {
  /** Kept up to date from the lists that pass. */
  tools: Map<string, JsonObject>;
  disposable: boolean;
}

export function mcpEndpoint(send: Send, settings: Settings): Endpoint {
  return {
    disposable: settings.disposable,
    protocolFor: (request) => mcpProtocol(request, settings),
    async send({ request, effect }, signal) {
      const refused = refusalOf(request);
      if (refused) return refused;
      const reply = await send(request, signal);
      if (messageIn(request)?.method === 'tools/list') void learnTools(reply, settings.tools);
      // A server may send a stream's headers before it starts work, and the gateway sees a write through only until then.
      if (effect === 'write') await firstMessage(reply, () => true);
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
