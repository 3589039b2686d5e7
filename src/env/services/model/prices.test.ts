import { expect, it } from 'vitest';
import { unknownUsage } from '../../../core/usage.ts';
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
