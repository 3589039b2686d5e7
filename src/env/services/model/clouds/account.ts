import type { HttpRequest } from '../../../../core/call.ts';
import { withHeaders, withoutHeaders, withoutScheme } from '../../../../core/headers.ts';
import { type CloudOptions, cloudKeys } from './options.ts';
import { inProject, regionIn } from './places.ts';
import { SignInRefused, Tokens } from './tokens.ts';

/** Where an agent's SDK puts the credentials that it was given. */
const agentCredentials = [
  'authorization',
  'api-key',
  'x-api-key',
  'x-goog-api-key',
  'x-amz-date',
  'x-amz-security-token',
  'x-amz-content-sha256',
];

/** An account at a cloud. All that it knows is in the spec: it reads no file, variable or metadata server. */
export class CloudAccount {
  /** What a reply must not repeat to the agent. It grows with each token. */
  readonly keys: Set<string>;
  readonly region: string | undefined;
  readonly #base: URL;
  readonly #options: CloudOptions;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #tokens: Tokens | undefined;

  constructor(base: URL, options: CloudOptions) {
    this.#base = base;
    this.#options = options;
    this.region = options.region || regionIn(base.href);
    this.keys = new Set(cloudKeys({ ...options, credentials: undefined }));
  }

  /** A request that is otherwise ready to go, since a signature covers its path and body. */
  async authorize(request: HttpRequest): Promise<HttpRequest> {
    const { accessKeyId, accessToken, credentials } = this.#options;
    // Not before the first call: a replay has no credentials, and needs none.
    if (credentials !== undefined) this.#tokens ??= new Tokens(credentials);
    const path = inProject(request.path, this.#options.project || this.#tokens?.project, this.region);
    if (path === undefined) throw new SignInRefused('Vertex needs a Google Cloud project. Add "project".');
    const placed = { ...request, path };
    if ((accessKeyId ?? accessToken ?? credentials) === undefined) return placed;
    const bare = { ...placed, headers: withoutHeaders(placed.headers, agentCredentials) };
    if (accessKeyId !== undefined) return this.#signed(bare, accessKeyId);
    const token = (await this.#tokens?.get()) ?? withoutScheme(accessToken ?? '');
    this.keys.add(token);
    const billed = this.#tokens?.quotaProject;
    const headers = { authorization: `Bearer ${token}`, ...(billed && { 'x-goog-user-project': billed }) };
    return { ...bare, headers: withHeaders(bare.headers, headers) };
  }

  /** The agent's own signature is for the gateway's address and a stand-in key. */
  async #signed(request: HttpRequest, accessKeyId: string): Promise<HttpRequest> {
    const { secretAccessKey = '', sessionToken } = this.#options;
    const { region } = this;
    if (!region) throw new SignInRefused(`${this.#base.host} names no region to sign for. Add "region".`);
    const { AwsV4Signer } = await import('aws4fetch');
    const { headers } = await new AwsV4Signer({
      method: request.method,
      url: this.#base.origin + request.path,
      headers: request.headers.filter(([name]) => /^x-amz-/i.test(name)),
      body: new Uint8Array(request.body),
      service: this.#base.host.includes('bedrock-mantle.') ? 'bedrock-mantle' : 'bedrock',
      accessKeyId,
      secretAccessKey,
      sessionToken,
      region,
      cache: this.#signingKeys,
    }).sign();
    return { ...request, headers: withHeaders(request.headers, Object.fromEntries(headers)) };
  }
}
