import { z } from 'zod';
import { addressSchema, exactlyOneOf, moduleSchema, onlyWith, textMapSchema } from '../../../core/schemas.ts';
import { providerNames } from '../../../gateway/protocols/models/model-api.ts';
import type { ServiceKind } from '../service-kind.ts';
import { keysAmong } from './keys.ts';
import { pricesSchema } from './prices.ts';
import { providerAt, providers, standInKey } from './providers.ts';
import { scriptedModel } from './script.ts';
import { upstreamModel } from './upstream.ts';

/** Where a model's replies come from. */
export const modelSourceSchema = z
  .strictObject({
    upstream: addressSchema
      .optional()
      .describe(
        'The base URL of a real model API, such as https://api.openai.com/v1. An OpenAI-compatible one with a path must have all of it, /v1 included.',
      ),
    script: moduleSchema.optional().describe('A function that stands in for the model.'),
    provider: z
      .enum(providerNames)
      .optional()
      .describe(
        "The provider whose SDK variables the agent gets. Default: chosen by the upstream's host, else openai. For a script, the agent gets those of all three.",
      ),
    apiKey: z.string().optional().describe('The key for the upstream. The agent gets only a stand-in key.'),
    headers: textMapSchema.optional().describe('Added to every call to the upstream.'),
    prices: pricesSchema.optional(),
  })
  .superRefine(exactlyOneOf(['upstream', 'script']))
  .superRefine(onlyWith('upstream', ['apiKey', 'headers']));

const options = modelSourceSchema.safeExtend({ type: z.literal('model') });

export const model = {
  type: 'model',
  options,

  traits: ({ script, upstream = '', provider, apiKey, headers = {} }, name) => ({
    references: ['url'],
    abilities: ['model-calls', 'named-tools'],
    wire: 'http',
    files: script ? [{ path: ['script'], file: script }] : [],
    secrets: keysAmong(upstream, apiKey, headers),
    metered: !script,
    // A header or a query can hold a key under any name.
    standInKey: apiKey || Object.keys(headers).length > 0 || upstream.includes('?') ? standInKey : undefined,
    notes: script
      ? [`The model "${name}" is a script (${script}), not a language model; its token counts are estimates.`]
      : [],
    agentEnv: Object.fromEntries(
      (script && !provider ? providerNames : [provider ?? providerAt(upstream)]).flatMap((which) =>
        Object.entries(providers[which].env(`\${${name}.url}`)),
      ),
    ),
  }),

  prepare: async ({ script, upstream = '', ...rest }, run) =>
    script ? scriptedModel(script, rest.prices, run) : upstreamModel(upstream, rest),
} satisfies ServiceKind<z.output<typeof options>>;
