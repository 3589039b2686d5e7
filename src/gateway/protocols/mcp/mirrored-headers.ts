import { asText, isObject, type Json } from '../../../core/json.ts';
import { type Message, statelessRevision, type Tools, versionHeader } from './message.ts';

/**
 * The headers in which a stateless request repeats parts of its body, and without which an HTTP server rejects
 * it (MCP 2026-07-28, Streamable HTTP, "Request Metadata").
 */
export function mirroredHeaders(message: Message, tools: Tools): Record<string, string> {
  const revision = statelessRevision(message);
  const { method = '', params } = message;
  if (!revision) return {};
  const named = ['tools/call', 'resources/read', 'prompts/get'].includes(method);
  const name = asText(params.name ?? params.uri ?? '');
  const schema = method === 'tools/call' ? tools.get(name)?.inputSchema : undefined;
  return {
    [versionHeader]: revision,
    'mcp-method': method,
    ...(named && { 'mcp-name': encoded(name) }),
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
