import { expect, it } from 'vitest';
import { unknownUsage } from '../../../core/usage.ts';
import { ModelCalls } from '../../../gateway/protocols/models/model-calls.ts';
import { post, sse } from '../../../gateway/protocols/models/requests.fixture.ts';
import { bundledTable, pricing } from './prices.ts';

const tableFor = await bundledTable();
const usage = {
  inputTokens: 1000,
  outputTokens: 200,
  cacheReadTokens: 4000,
  cacheWriteTokens: 500,
  reasoningTokens: 30,
  usd: null,
};

function cost(asked, replied, { prices, at = 'http://127.0.0.1:9', counts = usage } = {}) {
  return pricing(prices, tableFor(at))({ model: asked }, { model: replied, usage: counts });
}

it('charges each bucket once, at the published rates', () => {
  // Claude Sonnet 4.5, per million: $3 in, $15 out, $0.30 to read the cache, $3.75 to write it.
  const expected = (1000 * 3 + 230 * 15 + 4000 * 0.3 + 500 * 3.75) / 1e6;
  expect(cost('claude-sonnet-4-5', undefined, { at: 'https://api.anthropic.com/' })).toBeCloseTo(
    expected,
    12,
  );
  expect(cost('an-alias', 'claude-sonnet-4-5-20250929')).toBeCloseTo(expected, 12);
});

it('gives null, never 0, for what it does not know', () => {
  expect(cost('mine', 'mine')).toBeNull();
  expect(cost('gpt-4o', 'a-local-model')).toBeNull();
  expect(cost('whisper-1', 'whisper-1')).toBeNull();
  expect(
    cost('gpt-4o', 'gpt-4o', { counts: unknownUsage, prices: { '*': { input: 1, output: 1 } } }),
  ).toBeNull();
  expect(pricing()({ model: 'gpt-4o' }, { usage })).toBeNull();
});

it("prefers the spec's prices: the reply's model, the request's, then any", () => {
  const flat = (rate) => ({ input: rate, output: rate });
  const prices = { replied: flat(1), asked: flat(2), '*': flat(3) };
  const costs = [
    cost('asked', 'replied', { prices }),
    cost('asked', 'gpt-4o', { prices }),
    cost('constructor', 'gpt-4o', { prices }),
  ];
  expect(costs).toEqual([0.00573, 0.01146, 0.01719]);
  const each = { m: { input: 1, output: 2, cacheRead: 3, cacheWrite: 4, reasoning: 5 } };
  expect(cost('m', 'm', { prices: each })).toBe((1000 + 400 + 12000 + 2000 + 150) / 1e6);
});

/** The cost of a reply as it comes on the wire, in millionths of a dollar. */
function billed(path, reply, { headers = [], prices } = {}) {
  const text = typeof reply === 'string' ? reply : JSON.stringify(reply);
  const completion = new ModelCalls().protocolFor(post(path, {})).completion(text, headers);
  const usd = pricing(prices, tableFor('http://127.0.0.1:9'))({ model: null }, completion);
  return usd && Math.round(usd * 1e6);
}

const counts = { input_tokens: 1000, output_tokens: 100 };
const claude = (more) =>
  billed('/v1/messages', { model: 'claude-sonnet-4-5', content: [], usage: { ...counts, ...more } });
const gpt = (more, options) =>
  billed('/v1/responses', { model: 'gpt-5', output: [], usage: counts, ...more }, options);

it("adds the passes that Anthropic leaves out of a reply's counts, each at its own model's price", () => {
  const pass = (type, more) => ({ type, ...counts, ...more });
  // Sonnet 4.5 costs $3 and $15 for a million tokens, and Haiku 4.5 $1 and $5.
  expect(claude({ iterations: [pass('message')] })).toBe(4500);
  expect(claude({ iterations: [pass('compaction', { input_tokens: 180_000 }), pass('message')] })).toBe(
    546_000,
  );
  expect(claude({ input_tokens: 0, output_tokens: 0, iterations: [pass('compaction')] })).toBe(4500);
  const haiku = { model: 'claude-haiku-4-5' };
  expect(claude({ iterations: [pass('message'), pass('advisor_message', haiku)] })).toBe(6000);
  expect(claude({ iterations: [pass('message', haiku), pass('fallback_message')] })).toBe(6000);
  expect(
    claude({ iterations: [pass('message', { output_tokens: 0 }), pass('fallback_message')] }),
  ).toBeNull();
  const hour = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } };
  expect(claude(hour)).toBe(4500 + 6000);
});

it('prices a service tier by its own rates, or not at all', () => {
  const tiers = ['default', 'flex', 'priority', 'scale'];
  expect(tiers.map((service_tier) => gpt({ service_tier }))).toEqual([2250, 1125, 4500, null]);
  const usage = { prompt_tokens: 1000, completion_tokens: 100 };
  const chunk = { model: 'gpt-5', service_tier: 'flex', choices: [{ delta: {} }], usage };
  expect(billed('/v1/chat/completions', sse(chunk, '[DONE]'))).toBe(1125);
  expect(claude({ service_tier: 'standard', inference_geo: 'global' })).toBe(4500);
  expect([{ service_tier: 'priority' }, { speed: 'fast' }].map(claude)).toEqual([null, null]);
});

it('takes the cost that a router states, unless the spec has a price', () => {
  const stating = (more, options) => gpt({ usage: { ...counts, ...more } }, options);
  expect(stating({ cost: 0.007 })).toBe(7000);
  expect(stating({ cost: 0 })).toBe(0);
  expect(stating({ cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } })).toBe(
    21_000,
  );
  expect(stating({ cost_in_usd_ticks: 50_000_000 })).toBe(5000);
  expect(stating({}, { headers: [['x-litellm-response-cost', '0.003']] })).toBe(3000);
  expect(stating({}, { headers: [['x-litellm-response-cost', '0.0']] })).toBe(2250);
  expect(stating({ cost: 0.007 }, { prices: { 'gpt-5': { input: 1, output: 1 } } })).toBe(1100);
});

it("takes no published price where the spec's own is under a misspelt name", () => {
  const under = (name) => cost('gpt-4o', 'gpt-4o', { prices: { [name]: { input: 100, output: 1000 } } });
  expect(['gpt4o', 'gtp-4o', 'gpt_4o'].map(under)).toEqual([null, null, null]);
  const published = cost('gpt-4o', 'gpt-4o');
  expect(['gpt-4', 'gpt-4o-mini', 'mine'].map(under)).toEqual([published, published, published]);
});
