import { header } from '../../../core/headers.ts';
import { atPointer, type Json } from '../../../core/json.ts';
import type { Completion } from '../../../core/model.ts';
import type { HeaderList } from '../../../core/step.ts';
import { numberAt, textAt } from './fields.ts';

// Routers speak every provider's API, so what a reply says of its own price is read the same way in all.

/** Where replies name their service tier. Anthropic also charges more for speed, and for keeping to one country. */
const tierFields = [
  '/service_tier',
  '/usage/service_tier',
  '/usage/speed',
  '/usage/inference_geo',
  '/usageMetadata/serviceTier',
  '/usageMetadata/trafficType',
  '/serviceTier/type',
  '/performanceConfig/latency',
];

const tierHeaders = [
  'x-gemini-service-tier',
  'x-amzn-bedrock-service-tier',
  'x-amzn-bedrock-performanceconfig-latency',
];

const standardTier = /^(|default|auto|standard|on_demand|global|not_available|\w*unspecified)$/;

/** The completion, with the tier that served it and the cost that its server states. */
export function withBilling(completion: Completion, body: Json, headers: HeaderList): Completion {
  const tier = [
    ...tierFields.map((field) => textAt(body, field)),
    ...tierHeaders.map((name) => header(headers, name)),
  ]
    .map((name = '') => name.toLowerCase())
    .find((name) => !standardTier.test(name));
  const usd = statedCost(body, headers);
  return {
    ...completion,
    ...(tier && { tier }),
    usage: { ...completion.usage, usd: usd !== undefined && usd >= 0 ? usd : null },
  };
}

/** In US dollars. */
function statedCost(body: Json, headers: HeaderList): number | undefined {
  const at = (field: string): number | undefined => numberAt(body, `/usage/${field}`);
  const cost = at('cost');
  // With the user's own key, OpenRouter's `cost` is only its fee, and the provider bills the rest.
  if (cost !== undefined && atPointer(body, '/usage/is_byok') === true) {
    const upstream = at('cost_details/upstream_inference_cost');
    return upstream === undefined ? undefined : cost + upstream;
  }
  // xAI counts in ten-billionths of a dollar. LiteLLM says 0 where it has no price, and before a stream.
  const ticks = at('cost_in_usd_ticks');
  return cost ?? (ticks ? ticks / 1e10 : Number(header(headers, 'x-litellm-response-cost')) || undefined);
}
