import { atPointer, parseJson } from '../../../core/json.ts';
import type { Send } from '../mcp/servers.ts';
import { toolServer } from '../mcp/tool-server.ts';
import type { RunCommand } from './command.ts';

const toolName = 'shell';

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
  return toolServer({
    name: toolName,
    tools: [tool],
    async call(name, json, signal) {
      const command = atPointer(parseJson(json), '/command');
      if (name !== toolName || typeof command !== 'string')
        return { content: `The only tool is "${toolName}", and its "command" must be text.`, isError: true };
      const { output, exitCode } = await run(command, signal);
      const content = exitCode === null ? output : `${output.trimEnd()}\n[exit code ${exitCode}]`.trimStart();
      return { content, isError: false };
    },
  });
}
