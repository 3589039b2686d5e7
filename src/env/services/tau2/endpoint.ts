// A domain's tools, offered twice on one port: over plain HTTP, and over MCP at /mcp.

import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import type { HttpRequest, Protocol, Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { asText, isObject, type JsonObject, parseJson } from '../../../core/json.ts';
import { version } from '../../../core/package.ts';
import type { Endpoint } from '../../../core/service.ts';
import { decodedText, emptyReply, jsonReply, textReply } from '../../../gateway/protocols/content.ts';
import { httpProtocol, routeOf } from '../../../gateway/protocols/http.ts';
import { messageIn } from '../../../gateway/protocols/mcp/framing.ts';
import { errorResponse, isRequest } from '../../../gateway/protocols/mcp/message.ts';
import { mcpEndpoint } from '../mcp/endpoint.ts';
import { endpointPath } from '../mcp/offer.ts';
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
  const mcp = mcpEndpoint((request) => answerMcp(request, domain, listed), {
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

/** JSON-RPC's own. */
const [methodNotFound, invalidParams] = [-32601, -32602];
/** The revisions with a handshake. Tools and instructions are the same in each. */
const revisions = ['2025-11-25', '2025-06-18', '2025-03-26'];

async function answerMcp(request: HttpRequest, domain: Domain, tools: JsonObject[]): Promise<Reply> {
  const message = messageIn(request);
  if (!message) return emptyReply(405);
  if (!isRequest(message)) return emptyReply(202);
  const { id, method, params, text } = message;
  const result = (value: JsonObject): Reply => jsonReply(200, { jsonrpc: '2.0', id, result: value });
  if (method === 'ping') return result({});
  if (method === 'tools/list') return result({ tools });
  if (method === 'initialize')
    return result({
      protocolVersion: revisions.find((each) => each === params.protocolVersion) ?? revisions[0] ?? '',
      capabilities: { tools: {} },
      serverInfo: { name: 'tau2', version },
      instructions: domain.policy,
    });
  if (method !== 'tools/call') return jsonReply(200, errorResponse(id, methodNotFound, 'Method not found'));
  if (!isObject(params.arguments ?? {}))
    return jsonReply(200, errorResponse(id, invalidParams, '"arguments" must be an object.'));
  const { content, isError } = await domain.call(asText(params.name ?? ''), argumentsIn(text), 'assistant');
  return result({ content: [{ type: 'text', text: content }], isError });
}

/** As they were written, so that 2.0 does not become 2. */
function argumentsIn(message: string): string {
  const tree = parseTree(message);
  const node = tree && findNodeAtLocation(tree, ['params', 'arguments']);
  return node?.type === 'object' ? message.slice(node.offset, node.offset + node.length) : '{}';
}
