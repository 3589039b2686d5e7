import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { expand, placeholdersIn } from '../../../core/template.ts';
import { s3Protocol } from '../../../gateway/protocols/s3/protocol.ts';
import { digestOf } from '../file-content.ts';
import type { PrepareContext, ServiceKind } from '../service-kind.ts';
import { Bucket, fixtureReader } from './bucket.ts';
import { Buckets } from './buckets.ts';
import { type Account, connect } from './client.ts';
import { type DirectPort, openDirectPort, relayFor } from './relay.ts';
import { startServer } from './server.ts';

const options = z
  .strictObject({
    type: z.literal('s3'),
    bucket: z
      .string()
      .regex(
        /^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/,
        'must be 3 to 63 lower-case letters, digits, dots and hyphens.',
      )
      .default('bucket')
      .describe('The name that the agent knows its bucket by.'),
    fixture: z.string().min(1).optional().describe('A folder whose files are the objects.'),
    program: z
      .enum(['garage', 'minio'])
      .optional()
      .describe(
        'The server to start. Use "minio" for versioning and conditional writes. Default: Garage if it is installed, else MinIO.',
      ),
    url: z.string().min(1).optional().describe('A server that is already running, in place of a program.'),
    accessKeyId: z
      .string()
      .min(1)
      .optional()
      .describe('With "url": a key that may list, create and delete buckets.'),
    secretAccessKey: z.string().min(1).optional().describe('With "url": the secret of that key.'),
    region: z
      .string()
      .regex(/^[\w-]+$/, 'must be a region, such as us-east-1.')
      .default('us-east-1')
      .describe('The region of the bucket.'),
  })
  .superRefine((given, context) => {
    const complain = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    for (const key of ['accessKeyId', 'secretAccessKey'] as const) {
      if (given.url && !given[key]) complain('url', `needs "${key}" beside it.`);
      if (!given.url && given[key]) complain(key, 'goes with "url". Add that, or remove this.');
    }
    if (given.url && given.program) complain('program', 'cannot be used with "url". Keep one of them.');
  });

type Options = z.output<typeof options>;

/** What a slot keeps between trials. An agent's module may have captured the key when it was loaded. */
interface SlotState {
  direct: DirectPort;
  key: { accessKeyId: string; secretAccessKey: string };
  bucket?: Bucket;
}

/** A bucket for each trial, on a real server. */
export const s3 = {
  type: 's3',
  options,

  traits: ({ fixture, secretAccessKey }, name) => ({
    references: ['url', 'bucket', 'region', 'accessKeyId', 'secretAccessKey'],
    abilities: ['objects', 'changes', 'named-tools', 'tool-calls'],
    wire: 'http',
    files: fixture ? [{ path: ['fixture'], file: fixture }] : [],
    fixtureFile: (folder) => folder,
    secrets: secretAccessKey ? [secretAccessKey] : [],
    agentEnv: {
      AWS_ENDPOINT_URL_S3: `\${${name}.url}`,
      AWS_ACCESS_KEY_ID: `\${${name}.accessKeyId}`,
      AWS_SECRET_ACCESS_KEY: `\${${name}.secretAccessKey}`,
      AWS_REGION: `\${${name}.region}`,
      AWS_DEFAULT_REGION: `\${${name}.region}`,
      S3_BUCKET: `\${${name}.bucket}`,
    },
  }),

  async prepare(given, run) {
    const { bucket: alias, fixture, region, url } = given;
    const seedsIn = fixtureReader(run.specDir);
    if (fixture && placeholdersIn(fixture).length === 0) await seedsIn(fixture);
    const client = await connect(await accountOf(given, run));
    run.defer(client.close);
    const buckets = new Buckets(client, region);
    if (url) {
      run.defer(() => buckets.dropAll());
      await buckets.takeLease().catch((error: unknown) => {
        throw new HarnessError(`could not make a bucket at ${client.origin}: ${messageOf(error)}`);
      });
    }
    const slots = new Map<number, SlotState>();
    run.defer(async () => void (await Promise.all([...slots.values()].map(({ direct }) => direct.close()))));

    return async ({ slot, fixtures, scope }) => {
      const folders = [...(fixture ? [fixture] : []), ...fixtures].map((folder) => expand(folder, scope));
      const seeds = new Map((await Promise.all(folders.map(seedsIn))).flatMap((each) => [...each]));
      const kept = slots.get(slot) ?? { direct: await openDirectPort(), key: standInKey() };
      slots.set(slot, kept);
      // A bucket that cannot be dropped now is tried again when the run ends.
      if (kept.bucket && !kept.bucket.reusable) await buckets.drop(kept.bucket.name).catch(() => {});
      const bucket = kept.bucket?.reusable ? kept.bucket : new Bucket(await buckets.create(), client);
      kept.bucket = bucket;
      await bucket.seed(seeds);

      const { direct, key } = kept;
      const relay = relayFor({ client, bucket, alias, accessKeyId: key.accessKeyId });
      direct.relay = relay;
      return {
        references: { url: direct.url, bucket: alias, region, ...key },
        endpoint: {
          protocolFor: () => s3Protocol,
          send: ({ request }, signal) => relay(request, signal),
          disposable: true,
        },
        changes: () => bucket.changes(),
        state: async () => bucket.state(),
        async read(name) {
          const bytes = await bucket.read(name);
          return bytes && (isUtf8(bytes) ? bytes.toString() : digestOf(bytes));
        },
        breakage(steps) {
          const error = steps.find((step) => step.error)?.error;
          return error ? { reason: `gave no reply: ${error}`, survivable: true } : undefined;
        },
        async stop() {
          direct.relay = undefined;
        },
      };
    };
  },
} satisfies ServiceKind<Options>;

async function accountOf(
  { program, region, url, accessKeyId = '', secretAccessKey = '' }: Options,
  run: PrepareContext,
): Promise<Account> {
  if (!url) return startServer(program, region, run);
  const filled = (template: string): string => expand(template, { values: {}, references: {} });
  if (!/^https?:\/\/[^/?#@]+\/?$/.test(filled(url)))
    throw new HarnessError('"url" must be a server with no path, such as http://127.0.0.1:9000.');
  return {
    url: filled(url),
    region,
    accessKeyId: filled(accessKeyId),
    secretAccessKey: filled(secretAccessKey),
  };
}

/** Only the id is checked, so the secret can be a constant. */
function standInKey(): SlotState['key'] {
  return {
    accessKeyId: `SEATRIAL${randomBytes(12).toString('hex').toUpperCase()}`,
    secretAccessKey: 'stand-in',
  };
}
