import type { HttpRequest, Reply } from '../../../../core/call.ts';
import { jsonReply } from '../../../../gateway/protocols/content.ts';
import type { ProviderName } from '../../../../gateway/protocols/models/model-api.ts';
import type { Traits } from '../../service-kind.ts';
import { standInKey } from '../providers.ts';
import type { CloudOptions } from './options.ts';
import { regionIn, standInPlace } from './places.ts';

// A cloud's SDK signs in before it calls, and goes looking for credentials if it has none. So it gets stand-ins.

const tokenPath = '/.seatrial/token';

type Options = CloudOptions & { upstream?: string; apiKey?: string };

/** The agent's stand-in credentials for a cloud, given the gateway's address. Any other provider has none. */
export function standInsFor(
  provider: ProviderName,
  url: string,
  { upstream = '', apiKey, accessToken, credentials, region = regionIn(upstream) }: Options,
): Pick<Traits, 'agentEnv' | 'agentFiles'> {
  if (provider === 'azure') {
    // The JavaScript client refuses a key beside a source of tokens.
    const keys =
      accessToken || credentials ? ['AZURE_OPENAI_AD_TOKEN'] : ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'];
    // Azure's identity libraries take these for a managed identity, as on App Service.
    return {
      agentEnv: { ...holdingStandIn(...keys, 'IDENTITY_HEADER'), IDENTITY_ENDPOINT: url + tokenPath },
    };
  }
  if (provider === 'bedrock') {
    // Also where the real key is an API key, which boto3 will not send without TLS.
    const keys = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'];
    const place = region ?? 'us-east-1';
    return { agentEnv: { ...holdingStandIn(...keys), AWS_REGION: place, AWS_DEFAULT_REGION: place } };
  }
  if (provider !== 'vertex') return {};
  // With a project beside a key, Google's SDK prints a notice, which would end up in an answer.
  if (apiKey) return { agentEnv: holdingStandIn('GOOGLE_API_KEY') };
  // The region is in the path of each call, which must be the same in a replay that has no variables.
  const place = region && !region.includes('${') ? region : standInPlace;
  return {
    agentEnv: {
      GOOGLE_CLOUD_PROJECT: standInPlace,
      ANTHROPIC_VERTEX_PROJECT_ID: standInPlace,
      GOOGLE_CLOUD_LOCATION: place,
      CLOUD_ML_REGION: place,
    },
    agentFiles: { GOOGLE_APPLICATION_CREDENTIALS: federatedAccount(url + tokenPath) },
  };
}

function holdingStandIn(...variables: string[]): Record<string, string> {
  return Object.fromEntries(variables.map((variable) => [variable, standInKey]));
}

/** The one kind of Google credentials whose token server every language's library lets a file name (AIP-4117). */
function federatedAccount(tokenUrl: string): string {
  const account = {
    type: 'external_account',
    audience: standInPlace,
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: tokenUrl,
    credential_source: { url: tokenUrl },
  };
  return JSON.stringify(account, null, 2);
}

const tokenSeconds = 86_400;

/** A stand-in token, in the forms of both Google and Azure. Undefined for a request that asks for none. */
export function standInToken({ path }: HttpRequest): Reply | undefined {
  if (!path.startsWith(tokenPath)) return undefined;
  return jsonReply(200, {
    access_token: standInKey,
    token_type: 'Bearer',
    issued_token_type: 'urn:ietf:params:oauth:token-type:access_token',
    expires_in: tokenSeconds,
    expires_on: String(Math.floor(Date.now() / 1000) + tokenSeconds),
    resource: new URLSearchParams(path.split('?')[1]).get('resource'),
  });
}
