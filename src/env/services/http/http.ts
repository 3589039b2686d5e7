import { isAbsolute, join } from 'node:path';
import { z } from 'zod';
import type { HttpRequest, Meaning, Protocol } from '../../../core/call.ts';
import { HarnessError } from '../../../core/errors.ts';
import { bodyText } from '../../../core/headers.ts';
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
import { isPython } from '../../../core/user-code.ts';
import { wholeBody } from '../../../gateway/protocols/content.ts';
import { httpProtocols } from '../../../gateway/protocols/operations.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import { filesInCommand } from '../../sandbox/command-line.ts';
import { checkContainer, containerFiles, containerShape, isContained } from '../container/options.ts';
import type { PrepareContext, ServiceKind } from '../service-kind.ts';
import type { Description } from './openapi/description.ts';
import { fixtureFile, openApiShape } from './openapi/options.ts';
import { pythonServer } from './python-server.ts';
import type { Server, StartServer } from './servers.ts';
import { commandServer, containerServer, moduleServer, urlServer } from './servers.ts';

const standInKeys = ['fixture', 'idempotencyHeader'];

const options = z
  .strictObject({
    type: z.literal('http'),
    command: commandSchema
      .optional()
      .describe(
        'A program started for each trial. It listens on 127.0.0.1:$PORT. With "image", the container\'s command.',
      ),
    module: moduleSchema
      .optional()
      .describe(
        'A function called for each trial, which returns a fetch handler. With "openapi", it returns handlers by operation.',
      ),
    url: addressSchema.optional().describe('A server that is already running, and that trials share.'),
    ...containerShape,
    ...openApiShape,
    har: z
      .string()
      .min(1)
      .optional()
      .describe(
        'A HAR file. The service is a stand-in that gives the recorded replies, with their secrets removed.',
      ),
    ignore: z
      .array(z.string().min(1))
      .optional()
      .describe('With "har": parameters and fields whose values need not be the recorded ones.'),
    env: textMapSchema
      .optional()
      .describe(
        'Environment variables for the command, module or image. A command inherits only PATH, the locale and the time zone.',
      ),
    startTimeout: durationSchema
      .optional()
      .describe('How long the command may take to listen. Default: 30s, or 2m for a container.'),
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
  .superRefine(checkContainer(['module', 'url', 'har', 'isolate', ...standInKeys], []))
  .superRefine((given, context) => {
    if (isContained(given)) return;
    onlyWith('command', ['startTimeout'])(given, context);
    const isDescribed = 'openapi' in given && ('command' in given || 'url' in given);
    const sources = isDescribed || !('openapi' in given) ? ['command', 'module', 'url', 'har'] : ['har'];
    exactlyOneOf(isDescribed ? sources : [...sources, 'openapi'])(given, context);
    for (const key of isDescribed ? standInKeys.filter((each) => each in given) : [])
      context.addIssue({
        code: 'custom',
        path: [key],
        message: 'applies only to a stand-in. Remove it, or remove "command" and "url".',
      });
  })
  .superRefine(onlyWith('openapi', standInKeys))
  .superRefine(onlyWith('har', ['ignore']))
  .superRefine(onlyWith('url', ['headers', 'reset', 'disposable', 'readOnly']));

type Options = z.output<typeof options>;

export const http = {
  type: 'http',
  options,

  traits(given, name) {
    const { command, module, url, openapi, fixture, har, headers = {}, reset, disposable } = given;
    const answers = { har, fixture: typeof fixture === 'string' ? fixtureFile(fixture) : undefined };
    const hasStore = isModelled(given);
    return {
      references: ['url'],
      // A recording has no state for a check to read.
      abilities: har ? ['tool-calls'] : hasStore ? ['tool-calls', 'get', 'changes'] : ['tool-calls', 'get'],
      wire: 'http',
      files: [
        ...(isContained(given) ? containerFiles(given) : filesInCommand(command ?? reset)),
        ...Object.entries({ module, openapi, ...answers }).flatMap(([key, file]) =>
          file ? { path: [key], file, ...(key in answers && { hidden: true }) } : [],
        ),
      ],
      ...(hasStore && { fixtureFile }),
      secrets: Object.entries(headers).flatMap(([key, value]) => (soundsSecret(key) ? value : [])),
      precious: url !== undefined && !disposable,
      shared: url !== undefined,
      takesTurns: reset !== undefined,
      notes: notesOn(given, name),
    };
  },

  routes: async (given, specDir) => (await descriptionOf(given, specDir))?.routes(),

  async prepare(given, run) {
    const description = await descriptionOf(given, run.specDir);
    const start = await serverFor(given, description, run);
    const disposable = !given.url || given.disposable === true;
    return async (trial) =>
      serviceOf(await start(trial), { disposable, readOnly: given.readOnly, description });
  },
} satisfies ServiceKind<Options>;

/** Whether an OpenAPI file is the service, and does not only describe it. */
function isModelled(given: Options): boolean {
  return given.openapi !== undefined && !given.command && !given.url && !isContained(given);
}

function notesOn(given: Options, name: string): string[] {
  const { url, reset, har, openapi, module } = given;
  if (url)
    return [
      `Service "${name}" was already running, so trials shared it${reset ? ', one at a time with a reset before each' : " and may have seen one another's data"}.`,
    ];
  const standIn = `These results rest on a stand-in: service "${name}"`;
  if (har)
    return [`${standIn} played back ${har}. The real service was not called, and may answer differently.`];
  if (!isModelled(given)) return [];
  return [
    `${standIn} was made from ${openapi}. It has none of the real API's business rules${module ? `, but for those in ${module}` : ''}.`,
  ];
}

/** A spec's rules are checked against the file before the service is prepared, and a large one takes a second to read. */
const descriptions = new WeakMap<Options, Promise<Description>>();

async function descriptionOf(given: Options, specDir: string): Promise<Description | undefined> {
  if (given.openapi === undefined) return undefined;
  const file = isAbsolute(given.openapi) ? given.openapi : join(specDir, given.openapi);
  const description =
    descriptions.get(given) ??
    import('./openapi/description.ts').then(({ Description }) => Description.read(file));
  descriptions.set(given, description);
  return description;
}

async function serverFor(
  given: Options,
  description: Description | undefined,
  run: PrepareContext,
): Promise<StartServer> {
  const { command, module, url, har } = given;
  if (isContained(given)) return containerServer(given, run);
  if (command) return commandServer(command, given, run);
  if (url) return urlServer(url, given, run);
  if (har) return (await import('./har/server.ts')).harServer(har, given, run);
  if (description) return (await import('./openapi/server.ts')).openApiServer(description, given, run);
  return (isPython(module) ? pythonServer : moduleServer)(module ?? '', given, run);
}

async function serviceOf(
  server: Server,
  {
    disposable,
    readOnly,
    description,
  }: { disposable: boolean; readOnly?: boolean; description?: Description },
): Promise<Service> {
  const upstream = await Upstream.at(server.url, { ...server.upstream, links: true });
  const trustsVerbs = disposable && !readOnly;
  const protocolFor = httpProtocols({ trustsVerbs });
  let heldBack: string | undefined;
  return {
    ...server.contents,
    references: { url: server.url.replace(/\/$/, '') },
    endpoint: {
      disposable,
      protocolFor: (request) => withEffect(protocolFor(request), description?.effectOf(request, trustsVerbs)),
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
      const bytes = await wholeBody(reply);
      if (bytes === undefined) throw new HarnessError('the reply broke off');
      const text = bodyText(bytes, reply.headers);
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

function withEffect(protocol: Protocol, effect: Meaning['effect'] | undefined): Protocol {
  return effect ? { ...protocol, read: (request) => ({ ...protocol.read(request), effect }) } : protocol;
}
