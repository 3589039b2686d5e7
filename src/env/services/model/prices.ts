import { z } from 'zod';
import type { Charge } from '../../../core/model.ts';
import { nearName } from '../../../core/near-name.ts';
import type { Endpoint } from '../../../core/service.ts';
import { totalUsage, type Usage } from '../../../core/usage.ts';
import { totalsOf } from '../../../gateway/protocols/models/model-api.ts';

const rate = z.number().nonnegative();

const ratesSchema = z.strictObject({
  input: rate.describe('The price of input tokens that are not cached.'),
  output: rate.describe('The price of output tokens, without reasoning.'),
  cacheRead: rate
    .optional()
    .describe('The price of tokens read from the cache. Default: the price of input.'),
  cacheWrite: rate
    .optional()
    .describe('The price of tokens written to the cache. Default: the price of input.'),
  reasoning: rate.optional().describe('The price of reasoning tokens. Default: the price of output.'),
});

export const pricesSchema = z
  .record(z.string(), ratesSchema)
  .describe(
    'Your own prices in US dollars per million tokens, by the model\'s name. "*" stands for any other model.',
  );

export type Prices = z.output<typeof pricesSchema>;
export type Price = NonNullable<Endpoint['price']>;

/** What a call to a named model costs by a published table, or null if the table does not say. */
type Table = (model: string, charge: Charge, tier: string | undefined) => number | null;

/** The spec's own prices come first, then the cost that the reply states, then the table. */
export function pricing(prices: Prices = {}, table?: Table): Price {
  const own = new Map<string | null | undefined, Prices[string]>(Object.entries(prices));
  return (prompt, { model, usage, tier, charges = [{ usage }] }) => {
    const usual = own.get(model) ?? own.get(prompt.model) ?? own.get('*');
    if (usage.usd !== null && (!usual || usage.inputTokens === null)) return usage.usd;
    const costOf = (charge: Charge): number | null => {
      if (charge.uncertain || charge.usage.inputTokens === null || charge.usage.outputTokens === null)
        return null;
      const rates = charge.model && charge.model !== model ? (own.get(charge.model) ?? own.get('*')) : usual;
      if (rates) return atRates(rates, charge.usage);
      // A server may answer with another model than was asked for, whose price says nothing of this one's.
      const name = charge.model || model || prompt.model;
      if (!name || !table) return null;
      // The user's price was meant to replace the table's, so under a misspelt name neither is right.
      const misspelt = Object.keys(prices).filter((key) => table(key, charge, undefined) === null);
      return [name, prompt.model].some((each) => each && nearName(each, misspelt))
        ? null
        : table(name, charge, tier);
    };
    if (usage.inputTokens === null) return null;
    return totalUsage(charges.map((charge) => ({ ...charge.usage, usd: costOf(charge) }))).usd;
  };
}

/** The table has Vertex's global prices. From version 4.5 on, Claude costs 10% more at any other endpoint. */
const dearerInRegions = /^claude-(?!3|(sonnet|opus)-4(-[01])?(@|-\d{8}|$))/;

/** The table that ships in @pydantic/genai-prices. It is never updated over the network. */
export async function bundledTable(): Promise<(upstream: string, cloud?: string, region?: string) => Table> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  return (upstream, cloud, region = 'global') => {
    // At a host that the table does not know, such as a proxy, the model's name points to its maker.
    const providerId = findProvider({ providerApiUrl: upstream })?.id ?? cloud;
    return (model, { usage, hourCacheTokens }, tier) => {
      const { input, output, cacheRead, cacheWrite, reasoning } = totalsOf(usage);
      const tokens = {
        input_tokens: input,
        output_tokens: output,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
        ...(hourCacheTokens && { cache_write_1h_tokens: Math.min(hourCacheTokens, cacheWrite) }),
        output_reasoning_tokens: reasoning,
      };
      const priceContext = tier ? { service_tier: tier } : undefined;
      const found = calcPrice(tokens, model.replace(/^models\//, ''), { providerId, priceContext });
      // Asked for a tier that it lacks, the table gives the standard price.
      if (tier && !found?.model.price_variants?.some(({ when }) => when.service_tier === tier)) return null;
      // A model that is listed with no price for tokens comes to 0.
      const premium = providerId === 'google' && region !== 'global' && dearerInRegions.test(model) ? 1.1 : 1;
      return (found?.total_price ?? 0) * premium || null;
    };
  };
}

function atRates(rates: Prices[string], usage: Usage): number {
  const { input, output, cacheRead = input, cacheWrite = input, reasoning = output } = rates;
  const microdollars =
    (usage.inputTokens ?? 0) * input +
    (usage.outputTokens ?? 0) * output +
    (usage.cacheReadTokens ?? 0) * cacheRead +
    (usage.cacheWriteTokens ?? 0) * cacheWrite +
    (usage.reasoningTokens ?? 0) * reasoning;
  return microdollars / 1e6;
}
