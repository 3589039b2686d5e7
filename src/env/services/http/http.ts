import { z } from 'zod';
import type { HttpRequest } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import { parseJson } from '../../../core/json.ts';
import {
  addressSchema,
  commandSchema,
  exactlyOneOf,
  moduleSchema,
  onlyWith,
  textMapSchema,
} from '../../../core/schemas.ts';
import { soundsSecret } from '../../../core/secrets.ts';
import type { Service } from '../../../core/service.ts';
import { durationSchema } from '../../../core/time.ts';
import { wholeBody } from '../../../gateway/protocols/content.ts';
import { httpProtocols } from '../../../gateway/protocols/operations.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import { filesInCommand } from '../../sandbox/command-line.ts';
import type { ServiceKind } from '../service-kind.ts';
import type { Server } from './servers.ts';
import { commandServer, moduleServer, urlServer } from './servers.ts';

const options = z
  .strictObject({
    type: z.literal('http'),
    command: commandSchema
      .optional()
      .describe('A program started for each trial. It listens on 127.0.0.1:$PORT.'),
    module: moduleSchema
      .optional()
      .describe('A function called for each trial, which returns a fetch handler.'),
    url: addressSchema.optional().describe('A server that is already running, and that trials share.'),
    env: textMapSchema
      .optional()
      .describe(
        'Environment variables for the command or module. A command inherits only PATH, the locale and the time zone.',
      ),
    startTimeout: durationSchema
      .optional()
      .describe('How long the command may take to listen. Default: 30s.'),
    isolate: z
      .boolean()
      .optional()
      .describe(
        "With false, the service runs in the spec's real folder and a module is loaded once. Trials then share its state.",
      ),
    headers: textMapSchema
      .optional()
      .describe('Headers added to every call to "url". The agent never sees them.'),
    reset: commandSchema
      .optional()
      .describe(
        'A command that resets "url" before each trial, in at most 5 minutes. Trials then run one at a time.',
      ),
    disposable: z
      .boolean()
      .optional()
      .describe('Allows faults that can make the agent repeat a write to "url".'),
    readOnly: z
      .boolean()
      .optional()
      .describe(
        'Sends only GET, HEAD, OPTIONS, QUERY and GraphQL queries to "url". Any other call is not sent, and stops the run.',
      ),
  })
  .superRefine(exactlyOneOf(['command', 'module', 'url']))
  .superRefine(onlyWith('command', ['startTimeout']))
  .superRefine(onlyWith('url', ['headers', 'reset', 'disposable', 'readOnly']));

type Options = z.output<typeof options>;

export const http = {
  type: 'http',
  options,

  traits: ({ command, module, url, headers = {}, reset, disposable }, name) => ({
    references: ['url'],
    abilities: ['tool-calls', 'get'],
    wire: 'http',
    files: [...filesInCommand(command ?? reset), ...(module ? [{ path: ['module'], file: module }] : [])],
    secrets: Object.entries(headers).flatMap(([key, value]) => (soundsSecret(key) ? value : [])),
    precious: url !== undefined && !disposable,
    shared: url !== undefined,
    takesTurns: reset !== undefined,
    notes: url
      ? [
          `Service "${name}" was already running, so trials shared it${reset ? ', one at a time with a reset before each' : " and may have seen one another's data"}.`,
        ]
      : [],
  }),

  async prepare({ command, module, url = '', ...rest }, run) {
    const start = command
      ? commandServer(command, rest, run)
      : module
        ? await moduleServer(module, rest, run)
        : urlServer(url, rest, run);
    const disposable = !url || rest.disposable === true;
    return async (trial) => serviceOf(await start(trial), { disposable, readOnly: rest.readOnly });
  },
} satisfies ServiceKind<Options>;

async function serviceOf(
  server: Server,
  { disposable, readOnly }: { disposable: boolean; readOnly?: boolean },
): Promise<Service> {
  const upstream = await Upstream.at(server.url, { ...server.upstream, links: true });
  let heldBack: string | undefined;
  return {
    references: { url: server.url.replace(/\/$/, '') },
    endpoint: {
      disposable,
      protocolFor: httpProtocols({ trustsVerbs: disposable && !readOnly }),
      async send({ request, name, effect }, signal) {
        if (!readOnly || effect !== 'write') return upstream.send(request, signal);
        heldBack ??= name;
        throw new HarnessError('the service is read-only');
      },
    },
    async get(path) {
      const request: HttpRequest = {
        method: 'GET',
        path,
        headers: [['accept', 'application/json, */*']],
        body: new Uint8Array(),
      };
      const reply = await upstream.send(request, AbortSignal.timeout(30_000));
      const text = (await wholeBody(reply))?.toString();
      if (text === undefined) throw new HarnessError('the reply broke off');
      const data = parseJson(text);
      return { status: reply.status, body: data === undefined ? text : data };
    },
    async breakage(steps) {
      if (heldBack) {
        const reason = `has "readOnly: true", so ${heldBack} was not sent. Point its "url" at a test copy, or make sure that every trial may write to it, and then remove "readOnly"`;
        return { reason, survivable: false, fatal: true };
      }
      const unreachable = steps.find((step) => step.error && !step.reached);
      const reason =
        (await server.death?.(steps)) ?? (unreachable && `could not be reached: ${unreachable.error}`);
      return reason ? { reason, survivable: false } : undefined;
    },
    async stop() {
      await upstream.close();
      await server.stop?.();
    },
  };
}
