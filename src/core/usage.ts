import { mapValues } from './json.ts';

/** Disjoint buckets: cached input is not in `inputTokens`, nor reasoning in `outputTokens`. Unknown is null. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  reasoningTokens: number | null;
  usd: number | null;
}

export const unknownUsage: Usage = {
  inputTokens: null,
  outputTokens: null,
  cacheReadTokens: null,
  cacheWriteTokens: null,
  reasoningTokens: null,
  usd: null,
};

/** What a call costs when the model refuses it. */
export const noUsage: Usage = mapValues({ ...unknownUsage }, () => 0) as Record<keyof Usage, number>;

const buckets = Object.keys(unknownUsage) as (keyof Usage)[];

/** Adds bucket by bucket. One unknown part makes that total unknown, since a partial sum would read as cheap. */
export function totalUsage(parts: Iterable<Usage>): Usage {
  let total: Usage | undefined;
  for (const part of parts) {
    total ??= { ...noUsage };
    for (const bucket of buckets) {
      const [sum, amount] = [total[bucket], part[bucket]];
      total[bucket] = sum === null || amount === null ? null : sum + amount;
    }
  }
  return total ?? unknownUsage;
}

/** The usual rule of thumb for English: four characters a token. */
export function estimateTokens(content: unknown): number {
  return Math.ceil(JSON.stringify(content).length / 4);
}
