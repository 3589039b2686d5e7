import { z } from 'zod';
import { isSuccess } from '../../../../core/call.ts';
import { parseJson } from '../../../../core/json.ts';
import { clipped } from '../../../../core/text.ts';
import { wholeBody } from '../../../../gateway/protocols/content.ts';
import { Upstream } from '../../../../gateway/protocols/upstream.ts';
import { withoutEchoes } from '../keys.ts';

const google = {
  token_uri: z.url().default('https://oauth2.googleapis.com/token'),
  project_id: z.string().optional(),
  quota_project_id: z.string().optional(),
};

/**
 * A Google service account's key, what `gcloud auth application-default login` writes, and what
 * `az ad sp create-for-rbac --json-auth` prints. Other kinds would read files, run programs or ask a metadata server.
 */
const keySchema = z.union([
  z.object({ ...google, client_email: z.string(), private_key: z.string() }),
  z.object({ ...google, client_id: z.string(), client_secret: z.string(), refresh_token: z.string() }),
  z.object({
    clientId: z.string(),
    clientSecret: z.string(),
    tenantId: z.string(),
    activeDirectoryEndpointUrl: z.url().default('https://login.microsoftonline.com'),
  }),
]);

type Key = z.output<typeof keySchema>;

const grantedSchema = z.object({ access_token: z.string(), expires_in: z.coerce.number().default(3600) });

/** The credentials are wrong, so trying again will not help. */
export class SignInRefused extends Error {}

/** A token is renewed this long before it expires. */
const marginMs = 5 * 60_000;
const signInTimeoutMs = 30_000;

/** Access tokens from one key, shared by all the trials of a run. */
export class Tokens {
  readonly #key: Key;
  #current: { token: Promise<string>; renewAt: number } | undefined;

  constructor(credentials: string) {
    const { data } = keySchema.safeParse(parseJson(credentials));
    if (!data)
      throw new SignInRefused(
        '"credentials" is not the JSON text of a Google service account\'s or user\'s key, nor of an Azure service principal\'s. For any other kind, give "accessToken".',
      );
    this.#key = data;
  }

  get project(): string | undefined {
    return 'tenantId' in this.#key ? undefined : (this.#key.project_id ?? this.#key.quota_project_id);
  }

  /** The project that Google bills for a user's calls. */
  get quotaProject(): string | undefined {
    return 'tenantId' in this.#key ? undefined : this.#key.quota_project_id;
  }

  get(): Promise<string> {
    if (this.#current && Date.now() < this.#current.renewAt) return this.#current.token;
    const current = {
      renewAt: Number.POSITIVE_INFINITY,
      token: signIn(this.#key).then(
        ({ access_token, expires_in }): string => {
          current.renewAt = Date.now() + expires_in * 1000 - marginMs;
          return access_token;
        },
        (error: unknown): never => {
          current.renewAt = 0;
          throw error;
        },
      ),
    };
    this.#current = current;
    return current.token;
  }
}

async function signIn(key: Key): Promise<z.output<typeof grantedSchema>> {
  const { url, form } = await grantFor(key);
  const { origin, host, pathname } = new URL(url);
  const server = await Upstream.at(origin);
  try {
    const sent = await server.send(
      {
        method: 'POST',
        path: pathname,
        headers: [['content-type', 'application/x-www-form-urlencoded']],
        body: Buffer.from(String(new URLSearchParams(form))),
      },
      AbortSignal.timeout(signInTimeoutMs),
    );
    const secrets = [form.assertion, form.client_secret, form.refresh_token].flatMap((each) => each ?? []);
    const text = String((await wholeBody(withoutEchoes(sent, secrets))) ?? '');
    const { data } = grantedSchema.safeParse(parseJson(text));
    if (data) return data;
    const problem = `${host} gave no token for "credentials" (${sent.status})`;
    if (isSuccess(sent)) throw new Error(problem);
    const Failure = [400, 401, 403].includes(sent.status) ? SignInRefused : Error;
    throw new Failure(`${problem}: ${clipped(text.trim(), 300)}`);
  } finally {
    await server.close();
  }
}

/** OAuth's three grants: client credentials and a refresh token (RFC 6749, 4.4 and 6), and a JWT (RFC 7523). */
async function grantFor(key: Key): Promise<{ url: string; form: Record<string, string> }> {
  if ('tenantId' in key) {
    const url = new URL(`/${key.tenantId}/oauth2/v2.0/token`, key.activeDirectoryEndpointUrl).href;
    const client = { client_id: key.clientId, client_secret: key.clientSecret };
    const scope = 'https://cognitiveservices.azure.com/.default';
    return { url, form: { grant_type: 'client_credentials', ...client, scope } };
  }
  const url = key.token_uri;
  if ('refresh_token' in key) {
    const { client_id, client_secret, refresh_token } = key;
    return { url, form: { grant_type: 'refresh_token', client_id, client_secret, refresh_token } };
  }
  const { sign } = await import('hono/jwt');
  const iat = Math.floor(Date.now() / 1000);
  const scope = 'https://www.googleapis.com/auth/cloud-platform';
  const claims = { iss: key.client_email, aud: url, scope, iat, exp: iat + 3600 };
  const assertion = await sign(claims, key.private_key, 'RS256').catch(() => {
    throw new SignInRefused('the "private_key" in "credentials" is not an RSA key in PEM.');
  });
  return { url, form: { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion } };
}
