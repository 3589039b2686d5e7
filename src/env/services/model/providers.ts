import type { Endpoint, Service } from '../../../core/service.ts';
import { withStandIns } from '../../../core/template.ts';
import { type ProviderName, providerNames } from '../../../gateway/protocols/models/model-api.ts';
import type { StartContext } from '../service-kind.ts';
import type { CloudOptions } from './clouds/options.ts';
import { vertexSuffix } from './clouds/places.ts';

/** What the agent holds in place of a key. */
export const standInKey = 'sk-seatrial-stand-in';

interface Provider {
  host: RegExp;
  /** The variables that its SDKs and command-line agents read, given the gateway's address. */
  env(url: string): Record<string, string>;
  keyHeader: string;
  keyVariable: string;
  /** The first segment of its paths, which some clients send and others expect in the base URL. */
  version: string;
  /** Matches the path of an upstream that needs no version after it. */
  versioned: RegExp;
  /** For a cloud: its id in the table of prices, which a private address does not show. */
  cloud?: 'azure' | 'aws' | 'google';
  /** Where few sign in with an `apiKey`: the spec's keys that most use, each with its usual variable. */
  signIn?: Record<string, string>;
}

export const providers: Record<ProviderName, Provider> = {
  openai: {
    host: /^api\.openai\.com$/,
    env: (url) => ({
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_BASE: `${url}/v1`,
      OPENAI_API_KEY: standInKey,
      // Otherwise the Agents SDK sends traces to a fixed address, with the stand-in key.
      OPENAI_AGENTS_DISABLE_TRACING: '1',
    }),
    keyHeader: 'authorization',
    keyVariable: 'OPENAI_API_KEY',
    version: '/v1',
    // Compatible servers put the API under any path, such as /v1beta/openai or /openai/deployments/NAME.
    versioned: /./,
  },
  anthropic: {
    host: /^api\.anthropic\.com$/,
    // LangChain reads the second, LiteLLM the third.
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_URL: url,
      ANTHROPIC_API_BASE: url,
      ANTHROPIC_API_KEY: standInKey,
    }),
    keyHeader: 'x-api-key',
    keyVariable: 'ANTHROPIC_API_KEY',
    version: '/v1',
    versioned: /\/v\d\w*$/,
  },
  gemini: {
    host: /^generativelanguage\.googleapis\.com$/,
    // Not GOOGLE_API_KEY as well: with both set, Google's SDK prints a warning, which would end up in an answer.
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_BASE: url, GEMINI_API_KEY: standInKey }),
    keyHeader: 'x-goog-api-key',
    keyVariable: 'GEMINI_API_KEY',
    version: '/v1beta',
    versioned: /\/v\d\w*(\/|$)/,
  },
  azure: {
    host: /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$|\.api\.cognitive\.microsoft\.com$/,
    // LiteLLM reads the second. Not OPENAI_BASE_URL: the JavaScript client refuses it beside an endpoint.
    env: (url) => ({ AZURE_OPENAI_ENDPOINT: url, AZURE_API_BASE: url }),
    keyHeader: 'api-key',
    keyVariable: 'AZURE_OPENAI_API_KEY',
    version: '',
    versioned: /./,
    cloud: 'azure',
  },
  bedrock: {
    host: /(^|\.)bedrock-(runtime(-fips)?|mantle)\.[\w.-]+\.(amazonaws\.com(\.cn)?|api\.aws)$/,
    // LiteLLM reads the second.
    env: (url) => ({
      AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
      AWS_BEDROCK_RUNTIME_ENDPOINT: url,
      ANTHROPIC_BEDROCK_BASE_URL: url,
      ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${url}/anthropic`,
    }),
    keyHeader: 'authorization',
    keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
    version: '',
    versioned: /\/v\d\w*$/,
    cloud: 'aws',
    signIn: { accessKeyId: 'AWS_ACCESS_KEY_ID', secretAccessKey: 'AWS_SECRET_ACCESS_KEY' },
  },
  vertex: {
    host: /(^|-)aiplatform\.(\w+\.rep\.)?googleapis\.com$/,
    env: (url) => ({
      GOOGLE_VERTEX_BASE_URL: url + vertexSuffix,
      // The Python client reads this one if it is the environment, and not the code, that chooses Vertex.
      GOOGLE_GEMINI_BASE_URL: url + vertexSuffix,
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
      GOOGLE_GENAI_USE_VERTEXAI: 'true',
    }),
    keyHeader: 'x-goog-api-key',
    keyVariable: 'GOOGLE_API_KEY',
    version: '/v1',
    versioned: /\/v\d\w*(\/|$)/,
    cloud: 'google',
    signIn: { credentials: 'GOOGLE_CREDENTIALS' },
  },
};

/**
 * The provider at a well-known host. Any other server is taken to copy OpenAI, as do Google's and the clouds' own
 * under a longer path, such as /openai/v1.
 */
export function providerAt(upstream: string): ProviderName {
  const address = withStandIns(upstream);
  if (!URL.canParse(address)) return 'openai';
  const { hostname, pathname } = new URL(address);
  const cloud = providerNames.find((name) => providers[name].cloud && providers[name].host.test(hostname));
  if (cloud && (cloud === 'vertex' ? /^\/(v\d\w*\/?)?$/.test(pathname) : pathname === '/')) return cloud;
  if (providers.anthropic.host.test(hostname)) return 'anthropic';
  return providers.gemini.host.test(hostname) && !pathname.includes('/openai') ? 'gemini' : 'openai';
}

/** The provider that a spec names, or that its upstream or its other keys point to. */
export function providerFor(
  options: CloudOptions & { provider?: ProviderName; upstream?: string },
): ProviderName {
  const { provider, upstream = '', accessKeyId, project } = options;
  const hosted = providerAt(upstream);
  if (provider || hosted !== 'openai' || /\/(openai|openapi|v1)\b/.test(upstream)) return provider ?? hosted;
  return accessKeyId ? 'bedrock' : project ? 'vertex' : hosted;
}

/** A model needs so little of a trial that it can also be started outside one. */
export type StartModel = (
  context: Pick<StartContext, 'scope' | 'random'> & Partial<Pick<StartContext, 'project'>>,
) => Promise<Service & { endpoint: Endpoint }>;
