import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { messageOf } from '../../../core/errors.ts';
import { asText, isObject, type JsonObject } from '../../../core/json.ts';
import { version } from '../../../core/package.ts';
import { isRequest, type Message, parseMessage } from '../../../gateway/protocols/mcp/message.ts';
import { Bridge } from './bridge.ts';
import type { Send } from './servers.ts';

/** Tools that Seatrial itself offers to the agent. Each gives text. */
export interface OwnTools {
  name: string;
  instructions?: string;
  /** As `tools/list` gives them. */
  tools: JsonObject[];
  /** `json` is the text of the arguments as the client wrote it, in which 2.0 has not become 2. */
  call(name: string, json: string, signal: AbortSignal): Promise<{ content: string; isError: boolean }>;
}

/** Newest first. Tools that give text are the same in all of them. */
const revisions = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
/** JSON-RPC's own. */
const [methodNotFound, invalidParams] = [-32601, -32602];

/** An MCP server for such tools. */
export function toolServer({ name, instructions, tools, call }: OwnTools): Send {
  const running = new Map<unknown, AbortController>();

  async function replyTo({ id, method, params, text }: Message): Promise<JsonObject> {
    if (method === 'ping') return { result: {} };
    if (method === 'tools/list') return { result: { tools } };
    if (method === 'initialize') {
      const protocolVersion = revisions.find((each) => each === params.protocolVersion) ?? revisions[0] ?? '';
      const about = { serverInfo: { name, version }, ...(instructions && { instructions }) };
      return { result: { protocolVersion, capabilities: { tools: {} }, ...about } };
    }
    if (method !== 'tools/call') return { error: { code: methodNotFound, message: 'Method not found' } };
    if (!isObject(params.arguments ?? {}))
      return { error: { code: invalidParams, message: '"arguments" must be an object.' } };
    const cancel = new AbortController();
    running.set(id, cancel);
    const { content, isError } = await call(asText(params.name ?? ''), argumentsIn(text), cancel.signal)
      .catch((error: unknown) => ({ content: messageOf(error), isError: true }))
      .finally(() => running.delete(id));
    return { result: { content: [{ type: 'text', text: content }], isError } };
  }

  const bridge = new Bridge((line) => {
    const message = parseMessage(line);
    if (message?.method === 'notifications/cancelled') running.get(message.params.requestId)?.abort();
    if (!message || !isRequest(message)) return;
    void replyTo(message).then((reply) => {
      const response = parseMessage(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...reply }));
      if (response) bridge.receive(response);
    });
  });
  return (request, signal) => bridge.send(request, signal);
}

function argumentsIn(message: string): string {
  const tree = parseTree(message);
  const node = tree && findNodeAtLocation(tree, ['params', 'arguments']);
  return node?.type === 'object' ? message.slice(node.offset, node.offset + node.length) : '{}';
}
