import { z } from 'zod';
import { addressSchema, exactlyOneOf, moduleSchema, onlyWith, textMapSchema } from '../../../core/schemas.ts';
import { makerNames, providerNames } from '../../../gateway/protocols/models/model-api.ts';
import type { ServiceKind } from '../service-kind.ts';
import { standInsFor, standInToken } from './clouds/agent-setup.ts';
import { cloudKeys, cloudShape, oneWayIn } from './clouds/options.ts';
import { keysAmong } from './keys.ts';
import { pricesSchema } from './prices.ts';
import { providerFor, providers, standInKey } from './providers.ts';
import { withoutWrites } from './read-only.ts';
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
        "The provider whose SDK variables the agent gets. Default: chosen by the upstream's host, else openai. For a script, the agent gets those of openai, anthropic and gemini.",
      ),
    apiKey: z.string().optional().describe('The key for the upstream. The agent gets only a stand-in key.'),
    ...cloudShape,
    headers: textMapSchema.optional().describe('Added to every call to the upstream.'),
    prices: pricesSchema.optional(),
  })
  .superRefine(exactlyOneOf(['upstream', 'script']))
  .superRefine(onlyWith('upstream', ['apiKey', 'headers', 'accessKeyId', 'accessToken', 'credentials']))
  .superRefine(onlyWith('accessKeyId', ['secretAccessKey', 'sessionToken']))
  .superRefine(oneWayIn);

const options = modelSourceSchema
  .safeExtend({
    type: z.literal('model'),
    readOnly: z
      .boolean()
      .optional()
      .describe(
        'Sends only reads and calls to the model to "upstream". Any other call is not sent, and stops the run.',
      ),
  })
  .superRefine(onlyWith('upstream', ['readOnly']));

export const model = {
  type: 'model',
  options,

  traits(given, name) {
    const { script, upstream = '', provider, apiKey, headers = {} } = given;
    const url = `\${${name}.url}`;
    const spoken = script && !provider ? makerNames : [providerFor(given)];
    const { agentEnv, agentFiles } = standInsFor(providerFor(given), url, given);
    // A header or a query can hold a key under any name.
    const addsKey =
      apiKey || cloudKeys(given).length > 0 || Object.keys(headers).length > 0 || upstream.includes('?');
    return {
      references: ['url'],
      abilities: ['model-calls', 'named-tools'],
      wire: 'http',
      files: script ? [{ path: ['script'], file: script }] : [],
      secrets: keysAmong(given),
      metered: !script,
      standInKey: addsKey ? standInKey : undefined,
      notes: script
        ? [`The model "${name}" is a script (${script}), not a language model; its tokens are estimated.`]
        : [],
      agentEnv: Object.assign({}, ...spoken.map((which) => providers[which].env(url)), agentEnv),
      agentFiles,
    };
  },

  async prepare({ script, upstream = '', readOnly, ...rest }, run) {
    const source = await (script ? scriptedModel(script, rest.prices, run) : upstreamModel(upstream, rest));
    const start = readOnly ? withoutWrites(source) : source;
    return async (trial) => ({ ...(await start(trial)), signIn: standInToken });
  },
} satisfies ServiceKind<z.output<typeof options>>;
