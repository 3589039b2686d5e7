import { z } from 'zod';
import { isSuccess } from '../../../core/call.ts';
import type { JsonObject } from '../../../core/json.ts';
import { seededRandom } from '../../../core/random.ts';
import {
  addressSchema,
  commandSchema,
  exactlyOneOf,
  moduleSchema,
  onlyWith,
  textMapSchema,
} from '../../../core/schemas.ts';
import type { Breakage } from '../../../core/service.ts';
import type { Step } from '../../../core/step.ts';
import { durationSchema } from '../../../core/time.ts';
import { isPython } from '../../../core/user-code.ts';
import { http } from '../http/http.ts';
import { pythonServer } from '../http/python-server.ts';
import { commandServer, moduleServer, urlServer } from '../http/servers.ts';
import type { PrepareContext, ServiceKind } from '../service-kind.ts';
import { carryingSessions, type Handshakes, mcpEndpoint } from './endpoint.ts';
import { offeredAt } from './offer.ts';
import type { StartMcpServer } from './servers.ts';
import { httpServer, stdioServer } from './servers.ts';

const { headers, reset, disposable, isolate } = http.options.shape;

const options = z
  .strictObject({
    type: z.literal('mcp'),
    command: commandSchema.optional().describe('An MCP server, started for each trial.'),
    module: moduleSchema
      .optional()
      .describe('A function called for each trial, which returns a fetch handler for Streamable HTTP.'),
    transport: z
      .enum(['stdio', 'http'])
      .optional()
      .describe('What the command speaks. With http it listens on 127.0.0.1:$PORT. Default: stdio.'),
    path: z
      .string()
      .startsWith('/', 'must start with "/".')
      .optional()
      .describe('The path at which a command with "transport: http" serves MCP. Default: /mcp.'),
    env: textMapSchema
      .optional()
      .describe(
        'Environment variables for the command or module. A command inherits only PATH, the locale and the time zone.',
      ),
    startTimeout: durationSchema.optional().describe('How long the command may take to start. Default: 30s.'),
    ping: z
      .boolean()
      .optional()
      .describe('Set it to false for a stdio server that cannot take a ping before its handshake.'),
    url: addressSchema
      .optional()
      .describe('A Streamable HTTP server that is already running, and that trials share.'),
    isolate,
    headers,
    reset,
    disposable,
    offer: z
      .enum(['stdio', 'http'])
      .optional()
      .describe('How the server is listed in ${mcp.config}. Default: stdio.'),
    refusals: z
      .enum(['transport', 'tool-error', 'both'])
      .optional()
      .describe(
        'Whether an injected 429 or 5xx is a transport error or a tool result with "isError". With "both" (the default), the seed picks one form for each tool in each trial.',
      ),
  })
  .superRefine(exactlyOneOf(['command', 'module', 'url']))
  .superRefine(onlyWith('command', ['transport', 'path', 'startTimeout', 'ping']))
  .superRefine(onlyWith('url', ['headers', 'reset', 'disposable']))
  .superRefine((given, context) => {
    const [key, needs] = given.transport === 'http' ? ['ping', 'stdio'] : ['path', 'http'];
    if (given.command && key in given)
      context.addIssue({ code: 'custom', path: [key], message: `applies only with "transport: ${needs}".` });
  });

type Options = z.output<typeof options>;

export const mcp = {
  type: 'mcp',
  options,

  traits: (given, name) => ({
    ...http.traits({ ...given, type: 'http' }, name),
    references: Object.keys(offeredAt(0)),
    abilities: ['tool-calls', 'named-tools'],
  }),

  async prepare(given, run) {
    const { url, reset, disposable = !url, refusals = 'both' } = given;
    const start = await serverOf(given, run);
    // A client that lasts from trial to trial neither shakes hands nor lists the tools again.
    const slots = new Map<number, { handshakes: Handshakes; tools: Map<string, JsonObject> }>();
    return async (trial) => {
      const { handshakes, tools } = slots.get(trial.slot) ?? {
        handshakes: new Map(),
        tools: new Map(),
      };
      slots.set(trial.slot, { handshakes, tools });
      const server = await start(trial);
      // By tool and not by call, so that a retry is refused in the same way as the first attempt.
      const draw = trial.random();
      const failsAsTool = (tool: string): boolean =>
        refusals === 'both' ? seededRandom(draw, tool)() < 0.5 : refusals === 'tool-error';
      const send = url && !reset ? server.send : carryingSessions(server.send, handshakes);
      return {
        references: { ...(server.url && { url: server.url }) },
        viaGateway: offeredAt,
        endpoint: mcpEndpoint(send, { tools, failsAsTool, disposable }),
        async breakage(steps) {
          const lost = steps.find(({ error, reached }) => error && !reached);
          const reason = (await server.death?.(steps)) ?? (lost && `could not be reached: ${lost.error}`);
          return reason ? { reason, survivable: false } : rejection(steps);
        },
        stop: server.stop,
      };
    };
  },
} satisfies ServiceKind<Options>;

async function serverOf(
  { command, module, url = '', transport, path = '/mcp', ...rest }: Options,
  run: PrepareContext,
): Promise<StartMcpServer> {
  if (module)
    return httpServer(await (isPython(module) ? pythonServer : moduleServer)(module, rest, run), path);
  if (!command) return httpServer(urlServer(url, rest, run));
  return transport === 'http'
    ? httpServer(commandServer(command, rest, run), path)
    : stdioServer(command, rest, run);
}

/** A server that let no client in has a wrong address or key, which is not the agent's failure. */
function rejection(steps: readonly Step[]): Breakage | undefined {
  const handshakes = steps.filter(({ name }) => name === 'initialize' || name === 'server/discover');
  const status = handshakes.at(-1)?.real?.status ?? 0;
  // 400, 406 and 415 are answers to a client that asked wrongly.
  const ours = [401, 403, 404, 405].includes(status) || status >= 500;
  if (!ours || steps.some(({ real }) => isSuccess(real))) return undefined;
  return {
    reason: `answered the handshake with HTTP ${status}. Check its address and headers.`,
    survivable: false,
  };
}
