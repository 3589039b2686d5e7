import { messageOf } from '../../../core/errors.ts';
import { atPointer, type JsonObject } from '../../../core/json.ts';
import { version } from '../../../core/package.ts';
import { isRequest, type Message, parseMessage } from '../../../gateway/protocols/mcp/message.ts';
import { Bridge } from '../mcp/bridge.ts';
import type { Send } from '../mcp/servers.ts';
import type { RunCommand } from './command.ts';

const toolName = 'shell';
/** Newest first. One tool that gives text is the same in all of them. */
const revisions = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

/** An MCP server with the one tool. */
export function mcpServer(run: RunCommand, dir: string): Send {
  const tool = {
    name: toolName,
    description: `Runs a shell command, and gives its output and exit code. Each command starts afresh in ${dir}. Files and background processes stay.`,
    inputSchema: {
      type: 'object',
      properties: { command: { type: 'string', description: 'The command to run.' } },
      required: ['command'],
    },
  };
  const running = new Map<unknown, AbortController>();

  async function replyTo({ id, method, fields }: Message): Promise<JsonObject> {
    if (method === 'ping') return { result: {} };
    if (method === 'tools/list') return { result: { tools: [tool] } };
    if (method === 'initialize') {
      const protocolVersion =
        revisions.find((each) => each === atPointer(fields, '/params/protocolVersion')) ?? revisions[0] ?? '';
      return {
        result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: toolName, version } },
      };
    }
    if (method !== 'tools/call') return { error: { code: -32_601, message: 'Method not found' } };
    const command = atPointer(fields, '/params/arguments/command');
    if (atPointer(fields, '/params/name') !== toolName || typeof command !== 'string')
      return said(`The only tool is "${toolName}", and its "command" must be text.`, true);
    const cancel = new AbortController();
    running.set(id, cancel);
    const { output, exitCode } = await run(command, cancel.signal).finally(() => running.delete(id));
    return said(
      exitCode === null ? output : `${output.trimEnd()}\n[exit code ${exitCode}]`.trimStart(),
      false,
    );
  }

  const bridge = new Bridge((line) => {
    const message = parseMessage(line);
    if (message?.method === 'notifications/cancelled')
      running.get(atPointer(message.fields, '/params/requestId'))?.abort();
    if (!message || !isRequest(message)) return;
    void replyTo(message)
      .catch((error: unknown) => said(messageOf(error), true))
      .then((reply) => {
        const response = parseMessage(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...reply }));
        if (response) bridge.receive(response);
      });
  });
  return (request, signal) => bridge.send(request, signal);
}

function said(text: string, isError: boolean): JsonObject {
  return { result: { content: [{ type: 'text', text }], isError } };
}
