import type { Endpoint, Service } from '../../../core/service.ts';
import type { ProviderName } from '../../../gateway/protocols/models/model-api.ts';
import type { StartContext } from '../service-kind.ts';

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
};

/** The provider at a well-known host. Any other server is taken to copy OpenAI, as does Google's under /openai. */
export function providerAt(upstream: string): ProviderName {
  if (!URL.canParse(upstream)) return 'openai';
  const { hostname, pathname } = new URL(upstream);
  if (providers.anthropic.host.test(hostname)) return 'anthropic';
  return providers.gemini.host.test(hostname) && !pathname.includes('/openai') ? 'gemini' : 'openai';
}

/** A model needs so little of a trial that it can also be started outside one. */
export type StartModel = (
  context: Pick<StartContext, 'scope' | 'random'>,
) => Promise<Service & { endpoint: Endpoint }>;
