import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../../core/json.ts';

// The stdio shim loads this file each time it starts, so it imports nothing heavy.

export type Id = string | number;

/** One JSON-RPC message. A request has an id and a method, a notification only a method, a response only an id. */
export interface Message {
  /** As it was written, on one line. Passing this on keeps numbers that parsing would round. */
  text: string;
  fields: JsonObject;
  id: Id | undefined;
  method: string | undefined;
  params: JsonObject;
}

/** A server's tools by name, as `tools/list` gave them. */
export type Tools = ReadonlyMap<string, JsonObject>;

/** JSON-RPC's own codes, and those that the official SDKs give a closed connection and an unknown session. */
export const errorCodes = {
  invalidRequest: -32600,
  internal: -32603,
  connectionClosed: -32000,
  sessionNotFound: -32001,
} as const;

export const sessionHeader = 'mcp-session-id';
/** The User-Agent of the shim, through which a stdio client reaches the gateway. */
export const shimAgent = 'seatrial-stdio';
export const versionHeader = 'mcp-protocol-version';

/** Undefined for anything but a single message. */
export function parseMessage(text: string): Message | undefined {
  const fields = parseJson(text);
  if (!isObject(fields)) return undefined;
  const method = typeof fields.method === 'string' ? fields.method : undefined;
  if (method === undefined && !('result' in fields || 'error' in fields)) return undefined;
  const params = isObject(fields.params) ? fields.params : {};
  // In valid JSON a line break can only be spacing.
  return { text: text.replace(/[\r\n]/g, ''), fields, id: asId(fields.id), method, params };
}

export function asId(value: Json | undefined): Id | undefined {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

export function isRequest(message: Message): message is Message & { id: Id; method: string } {
  return message.id !== undefined && message.method !== undefined;
}

export function isResponse({ method }: Message): boolean {
  return method === undefined;
}

export function errorResponse(id: Id | undefined, code: number, message: string, data?: Json): JsonObject {
  return { jsonrpc: '2.0', id: id ?? null, error: { code, message, ...(data !== undefined && { data }) } };
}

/** The revision that a request names itself, as each does from 2026-07-28, which has no handshake and no sessions. */
export function statelessRevision({ params }: Message): string | undefined {
  const revision = atPointer(params, '/_meta/io.modelcontextprotocol~1protocolVersion');
  return typeof revision === 'string' ? revision : undefined;
}

/** The id in a response that is a task's handle, in the form of revision 2025-11-25 or of the later extension. */
export function taskStartedBy({ fields: { result } }: Message): string | undefined {
  const id = atPointer(result, atPointer(result, '/resultType') === 'task' ? '/taskId' : '/task/taskId');
  return typeof id === 'string' ? id : undefined;
}

/** The tools in a response to `tools/list`, by name. */
export function listedTools({ fields }: Message): [name: string, tool: JsonObject][] {
  const tools = atPointer(fields, '/result/tools');
  return (Array.isArray(tools) ? tools : []).flatMap((tool): [string, JsonObject][] =>
    isObject(tool) && typeof tool.name === 'string' ? [[tool.name, tool]] : [],
  );
}

/**
 * The headers in which a stateless request repeats parts of its body, and without which an HTTP server rejects
 * it (MCP 2026-07-28, Streamable HTTP, "Request Metadata").
 */
export function mirroredHeaders(message: Message, tools: Tools): Record<string, string> {
  const revision = statelessRevision(message);
  const { method = '', params } = message;
  if (!revision) return {};
  const given = /^((tools|prompts|events|tasks)\/|resources\/read$)/.test(method)
    ? (params.name ?? params.uri ?? params.taskId)
    : undefined;
  const name = asText(given ?? '');
  const schema = method === 'tools/call' ? tools.get(name)?.inputSchema : undefined;
  return {
    [versionHeader]: revision,
    'mcp-method': method,
    ...(given !== undefined && { 'mcp-name': encoded(name) }),
    ...Object.fromEntries(parameterHeaders(schema, params.arguments)),
  };
}

function parameterHeaders(schema: Json | undefined, value: Json | undefined): [string, string][] {
  if (!isObject(schema) || value === undefined || value === null) return [];
  const { properties, 'x-mcp-header': name } = schema;
  if (typeof name === 'string') return [[`mcp-param-${name}`, encoded(asText(value))]];
  if (!isObject(properties) || !isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => parameterHeaders(properties[key], item));
}

function encoded(value: string): string {
  const plain = /^[ -~]*$/.test(value) && value === value.trim() && !/^=\?base64\?.*\?=$/.test(value);
  return plain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}
