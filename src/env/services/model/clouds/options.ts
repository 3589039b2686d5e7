import { z } from 'zod';
import { mapValues } from '../../../../core/json.ts';
import { expand, type Scope } from '../../../../core/template.ts';
import { regionIn } from './places.ts';

const optional = z.string().min(1).optional();

/** The keys of a model that are for a cloud. */
export const cloudShape = {
  accessKeyId: optional.describe(
    'For Bedrock: the id of the AWS key with which the gateway signs each call.',
  ),
  secretAccessKey: optional.describe("For Bedrock: that key's secret."),
  sessionToken: optional.describe("For Bedrock: that key's session token, if it is temporary."),
  accessToken: optional.describe('For Azure and Vertex: an OAuth access token. Most expire within an hour.'),
  credentials: optional.describe(
    "For Azure and Vertex: the JSON text of a service principal's or a service account's key, with which the gateway gets and renews tokens.",
  ),
  region: optional.describe("For Bedrock and Vertex. Default: the one in the upstream's host."),
  project: optional.describe('For Vertex: the Google Cloud project. Default: the one in "credentials".'),
};

export type CloudOptions = z.output<z.ZodObject<typeof cloudShape>>;

const waysIn = ['apiKey', 'accessKeyId', 'accessToken', 'credentials'];

/** A refinement: there is at most one way to sign in, and it is whole. */
export function oneWayIn(options: CloudOptions & { upstream?: string }, context: z.RefinementCtx): void {
  const { upstream = '', accessKeyId, secretAccessKey, region, credentials } = options;
  const add = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const [first, second] = waysIn.filter((key) => key in options);
  if (second) add(second, `cannot be used with "${first}". Keep one of them.`);
  if (accessKeyId && !secretAccessKey) add('accessKeyId', 'needs "secretAccessKey" beside it.');
  if (accessKeyId && !region && !regionIn(upstream) && !upstream.includes('${'))
    add('accessKeyId', 'needs "region" beside it, since the host of the upstream names none.');
  if (credentials && !credentials.includes('{'))
    add(
      'credentials',
      "must be the key's JSON text, not a path. Put that in a variable, as in ${env.GOOGLE_CREDENTIALS}.",
    );
}

export function expandedCloudOptions(options: CloudOptions, scope: Scope): CloudOptions {
  return mapValues(cloudShape, (_, key) => {
    const template = options[key as keyof CloudOptions];
    return template && expand(template, scope).trim();
  });
}

/** Those that are secret. It works on templates and on what they expand to. */
export function cloudKeys(options: CloudOptions): string[] {
  const { accessKeyId, secretAccessKey, sessionToken, accessToken, credentials } = options;
  return [accessKeyId, secretAccessKey, sessionToken, accessToken, credentials].flatMap((key) => key || []);
}
