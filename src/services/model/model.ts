import { z } from 'zod';
import { exactlyOneOf, moduleSchema, onlyWith, textMapSchema } from '../../core/schemas.ts';
import { addressSchema } from '../address.ts';
import type { ServiceKind } from '../service-kind.ts';
import { scriptedModel } from './script.ts';
import { upstreamModel } from './upstream.ts';

const options = z
  .strictObject({
    type: z.literal('model'),
    upstream: addressSchema
      .optional()
      .describe('The base URL of a real model API, such as https://api.openai.com/v1.'),
    script: moduleSchema.optional().describe('A function that stands in for the model.'),
    provider: z
      .enum(['openai'])
      .optional()
      .describe("Whose SDKs' variables to set for the agent. Default: openai."),
    apiKey: z.string().optional().describe('Sent to the upstream. The agent only ever sees a stand-in.'),
    headers: textMapSchema.optional().describe('Added to every call to the upstream.'),
  })
  .superRefine(exactlyOneOf(['upstream', 'script']))
  .superRefine(onlyWith('upstream', ['apiKey', 'headers']));

export const model = {
  type: 'model',
  options,

  traits: ({ script, apiKey, headers = {} }, name) => ({
    references: ['url'],
    abilities: ['model-calls', 'named-tools'],
    wire: 'http',
    files: script ? [{ path: ['script'], file: script }] : [],
    secrets: [
      ...(apiKey ? [apiKey] : []),
      ...Object.entries(headers).flatMap(([key, value]) => (/auth|key|token|secret/i.test(key) ? value : [])),
    ],
    metered: !script,
    notes: script
      ? [`The model "${name}" is a script (${script}), not a language model; its token counts are estimates.`]
      : [],
    agentEnv: {
      OPENAI_BASE_URL: `\${${name}.url}/v1`,
      OPENAI_API_BASE: `\${${name}.url}/v1`,
      OPENAI_API_KEY: 'sk-seatrial-stand-in',
      // Otherwise the Agents SDK sends traces to a fixed address, with the stand-in key.
      OPENAI_AGENTS_DISABLE_TRACING: '1',
    },
  }),

  prepare: async ({ script, upstream = '', ...rest }, run) =>
    script ? scriptedModel(script, run) : upstreamModel(upstream, rest),
} satisfies ServiceKind<z.output<typeof options>>;
