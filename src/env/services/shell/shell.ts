import { z } from 'zod';
import { Body, type HttpRequest, type Reply } from '../../../core/call.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { isObject, type Json, parseJson } from '../../../core/json.ts';
import { durationSchema } from '../../../core/time.ts';
import { httpProtocols } from '../../../gateway/protocols/operations.ts';
import { mcpEndpoint } from '../mcp/endpoint.ts';
import { offeredAt } from '../mcp/offer.ts';
import type { ServiceKind } from '../service-kind.ts';
import { type RunCommand, runCommand } from './command.ts';
import { mcpServer } from './mcp-server.ts';

const execPath = '/exec';

const options = z.strictObject({
  type: z.literal('shell'),
  timeout: durationSchema.optional().describe('How long one command may take. Default: 2m.'),
  offer: z
    .enum(['stdio', 'http'])
    .optional()
    .describe('How the tool is listed in ${mcp.config}. Default: stdio.'),
});

/** A tool that runs commands in the trial's container, over MCP and over plain HTTP. */
export const shell = {
  type: 'shell',
  options,

  traits: () => ({
    references: [...Object.keys(offeredAt(0)), 'exec'],
    abilities: ['tool-calls', 'named-tools'],
    wire: 'http',
    files: [],
  }),

  async prepare({ timeout = '2m' }) {
    return async ({ container }) => {
      if (!container) throw new HarnessError('the trial has no container');
      let lost: string | undefined;
      const run: RunCommand = (command, signal) =>
        runCommand(command, timeout, container, signal).catch((error: unknown) => {
          lost ??= messageOf(error);
          throw error;
        });
      const mcp = mcpEndpoint(mcpServer(run, container.dir), {
        tools: new Map(),
        failsAsTool: () => true,
        disposable: true,
      });
      const plain = httpProtocols({ trustsVerbs: true });
      const isPlain = ({ path }: HttpRequest): boolean => path === execPath;
      return {
        references: {},
        viaGateway: (port) => ({ ...offeredAt(port), exec: `http://127.0.0.1:${port}${execPath}` }),
        endpoint: {
          ...mcp,
          protocolFor: (request) => (isPlain(request) ? plain(request) : mcp.protocolFor(request)),
          send: (call, signal) =>
            isPlain(call.request) ? answer(call.request, run, signal) : mcp.send(call, signal),
        },
        breakage: () =>
          lost ? { reason: `could not run a command: ${lost}`, survivable: false } : undefined,
        stop: async () => {},
      };
    };
  },
} satisfies ServiceKind<z.output<typeof options>>;

async function answer({ method, body }: HttpRequest, run: RunCommand, signal: AbortSignal): Promise<Reply> {
  const reply = (status: number, data: Json): Reply => ({
    status,
    headers: [['content-type', 'application/json']],
    body: Body.of(JSON.stringify(data)),
  });
  const given = parseJson(Buffer.from(body).toString());
  if (method !== 'POST' || !isObject(given) || typeof given.command !== 'string')
    return reply(400, { error: 'POST a JSON object such as { "command": "ls" }.' });
  return reply(200, await run(given.command, signal));
}
