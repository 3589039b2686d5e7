// A domain's tools, offered twice on one port: over plain HTTP, and over MCP at /mcp.

import type { HttpRequest, Protocol, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import type { Endpoint } from '../../../core/service.ts';
import { decodedText, jsonReply, textReply } from '../../../gateway/protocols/content.ts';
import { httpProtocol, routeOf } from '../../../gateway/protocols/http.ts';
import { mcpEndpoint } from '../mcp/endpoint.ts';
import { endpointPath } from '../mcp/offer.ts';
import { toolServer } from '../mcp/tool-server.ts';
import type { Caller, Tau2Tool, ToolResult } from './bridge.ts';
import { userHeader } from './solution.ts';

interface Domain {
  policy: string;
  tools: readonly Tau2Tool[];
  /** `json` is the text of the arguments, as the caller wrote it. */
  call(name: string, json: string, by: Caller): Promise<ToolResult>;
  /** The value of `userHeader` with which the task's solution acts as the user. */
  userKey: string;
}

export function toolsEndpoint(domain: Domain): Endpoint {
  const listed = domain.tools.map(({ name, description, parameters, readOnly }) => ({
    name,
    description,
    inputSchema: parameters,
    annotations: { readOnlyHint: readOnly },
  }));
  const server = toolServer({
    name: 'tau2',
    instructions: domain.policy,
    tools: listed,
    call: (name, json) => domain.call(name, json, 'assistant'),
  });
  const mcp = mcpEndpoint(server, {
    tools: new Map(listed.map((tool) => [tool.name, tool])),
    failsAsTool: () => false,
    disposable: true,
  });
  const http = httpTools(domain.tools);
  const isMcp = ({ path }: HttpRequest): boolean => path.startsWith(endpointPath);
  return {
    disposable: true,
    protocolFor: (request) => (isMcp(request) ? mcp.protocolFor(request) : http),
    send: (call, signal) => (isMcp(call.request) ? mcp.send(call, signal) : answerHttp(call.request, domain)),
  };
}

function toolNamedBy(request: HttpRequest): string | undefined {
  return /^POST \/tools\/(.+)$/.exec(routeOf(request))?.[1];
}

/** A call has its tool's name, as over MCP. Fetching the policy or the list of tools is no action. */
function httpTools(tools: readonly Tau2Tool[]): Protocol {
  return {
    ...httpProtocol,
    read(request) {
      const meaning = httpProtocol.read(request);
      const name = toolNamedBy(request);
      if (name === undefined) return { ...meaning, kind: 'session', effect: 'none' };
      const reads = tools.some((tool) => tool.name === name && tool.readOnly);
      return { ...meaning, name, effect: reads ? 'read' : 'write' };
    },
  };
}

async function answerHttp(request: HttpRequest, { policy, tools, call, userKey }: Domain): Promise<Reply> {
  const route = routeOf(request);
  if (route === 'GET /policy') return textReply(200, 'text/markdown; charset=utf-8', policy);
  if (route === 'GET /tools')
    return jsonReply(
      200,
      tools.map((tool) => ({ ...tool })),
    );
  const name = toolNamedBy(request);
  if (name === undefined)
    return jsonReply(404, { error: 'The routes are GET /policy, GET /tools and POST /tools/NAME.' });
  const json = decodedText(request.body, request.headers).trim() || '{}';
  if (!isObject(parseJson(json)))
    return jsonReply(400, { error: "Send the tool's arguments as one JSON object." });
  const by = header(request.headers, userHeader) === userKey ? 'user' : 'assistant';
  const { content, isError } = await call(name, json, by);
  const type = /^[[{]/.test(content) && parseJson(content) ? 'application/json' : 'text/plain; charset=utf-8';
  return textReply(isError ? 400 : 200, type, content);
}
