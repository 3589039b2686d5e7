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

/** Adds bucket by bucket. One unknown part makes that total unknown, since a partial sum would read as cheap. */
export function totalUsage(parts: readonly Usage[]): Usage {
  if (parts.length === 0) return unknownUsage;
  const total = (bucket: keyof Usage): number | null =>
    parts.reduce<number | null>(
      (sum, { [bucket]: part }) => (sum === null || part === null ? null : sum + part),
      0,
    );
  return {
    inputTokens: total('inputTokens'),
    outputTokens: total('outputTokens'),
    cacheReadTokens: total('cacheReadTokens'),
    cacheWriteTokens: total('cacheWriteTokens'),
    reasoningTokens: total('reasoningTokens'),
    usd: total('usd'),
  };
}

/** The usual rule of thumb for English: four characters a token. */
export function estimateTokens(content: unknown): number {
  return Math.ceil(JSON.stringify(content).length / 4);
}
