import { header } from '../../core/headers.ts';
import { cloudRoot, regionIn } from '../../env/services/model/clouds/places.ts';
import { providerAt, providers } from '../../env/services/model/providers.ts';
import type { ProviderName } from '../../gateway/protocols/models/model-api.ts';
import type { SeenCall } from '../../gateway/proxy/wiretap.ts';
import { credentialsIn, type Secrets } from './secrets.ts';

type Variables = Readonly<Record<string, string>>;

/** Where the clouds' SDKs get their credentials. In a trial they have stand-ins, and go to none of these. */
const signInHosts =
  /^((oauth2|sts|iamcredentials)\.googleapis\.com|metadata\.google\.internal\.?|login\.microsoftonline\.com|(sts|oidc|portal\.sso)(\.[\w-]+)?\.amazonaws\.com|169\.254\.(169\.254|170\.2))$/;

/** The calls, less those with which the command signed in to the cloud of its model. */
export function withoutSignIns(calls: readonly SeenCall[]): readonly SeenCall[] {
  return calls.some(cloudOf)
    ? calls.filter(({ origin }) => !signInHosts.test(new URL(origin).hostname))
    : calls;
}

/** The cloud whose own SDK made this call to a model. Under /openai/v1 and the like, the SDK is OpenAI's. */
function cloudOf({ origin, request: { path, headers }, provider }: SeenCall): ProviderName | undefined {
  if (!provider) return undefined;
  if (providers[provider].cloud) return provider;
  if (header(headers, 'authorization')?.startsWith('AWS4-')) return 'bedrock';
  if (path.includes('/publishers/google/')) return 'vertex';
  return providerAt(origin) === 'azure' && /[?&]api-version=\d/.test(path) ? 'azure' : undefined;
}

/** A model's settings and the agent's variables, for a call to a cloud. */
export function cloudService(
  call: SeenCall,
  env: Variables,
  secrets: Secrets,
): { settings: Variables; agentEnv: Variables } | undefined {
  const provider = cloudOf(call);
  if (!provider) return undefined;
  const { origin, request } = call;
  const upstream = secrets.hiddenIn(origin + cloudRoot(provider, request.path));
  const [, project, location] = /\/projects\/([^/]+)\/locations\/([^/]+)/.exec(request.path) ?? [];
  const signedFor = /Credential=[^/]+\/\d+\/([^/]+)/.exec(
    header(request.headers, 'authorization') ?? '',
  )?.[1];
  const region = signedFor ?? location;
  const login = Object.entries(loginOf(call, provider, signedFor !== undefined, secrets));
  for (const [, variable] of login) if (!env[variable]) secrets.unset.add(variable);
  const version = provider === 'azure' && env.OPENAI_API_VERSION;
  return {
    settings: {
      provider,
      upstream,
      ...(project && { project }),
      ...(region && region !== regionIn(upstream) && { region }),
      ...Object.fromEntries(login.map(([key, variable]) => [key, `\${env.${variable}}`])),
    },
    agentEnv: {
      ...(version && { OPENAI_API_VERSION: version }),
      ...Object.fromEntries(login.flatMap(([key, variable]) => ownVariable(key, variable, provider))),
    },
  };
}

/** The keys with which a spec signs in as the command did, each with the variable to read. */
function loginOf(
  { request }: SeenCall,
  provider: ProviderName,
  signed: boolean,
  secrets: Secrets,
): Variables {
  const { keyVariable, signIn } = providers[provider];
  if (signed) {
    const isTemporary = header(request.headers, 'x-amz-security-token') !== undefined;
    return { ...signIn, ...(isTemporary && { sessionToken: 'AWS_SESSION_TOKEN' }) };
  }
  const keys = credentialsIn(request);
  if (keys.length === 0) return {};
  const variable = keys.map(({ value }) => secrets.variableOf(value)).find(Boolean);
  const isToken = provider !== 'bedrock' && keys.every(({ scheme }) => /^bearer/i.test(scheme));
  if (!isToken) return { apiKey: variable ?? keyVariable };
  return variable ? { accessToken: variable } : (signIn ?? { credentials: 'AZURE_CREDENTIALS' });
}

/** An agent that reads its key from a variable of its own still needs something there. */
function ownVariable(key: string, variable: string, provider: ProviderName): [string, string][] {
  const isOwn = (key === 'apiKey' || key === 'accessToken') && variable !== providers[provider].keyVariable;
  return isOwn ? [[variable, 'seatrial-stand-in']] : [];
}
