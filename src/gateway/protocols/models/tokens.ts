import type { Usage } from '../../../core/trial.ts';
import { unknownUsage } from '../../../core/usage.ts';

/** Tokens as most providers count them: `input` includes both kinds of cached, and `output` includes reasoning. */
export interface Totals {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  reasoning: number;
}

export function disjoint(totals: Partial<Totals>): Usage {
  const { input, output, cacheRead = 0, cacheWrite = 0, reasoning = 0 } = totals;
  // No prompt is empty: a server that does not count fills in zeros, and those must not read as free.
  if (!input || output === undefined) return unknownUsage;
  const counts = {
    inputTokens: input - cacheRead - cacheWrite,
    outputTokens: output - reasoning,
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    reasoningTokens: reasoning,
  };
  const sound = Object.values(counts).every((count) => Number.isFinite(count) && count >= 0);
  return sound ? { ...counts, usd: null } : unknownUsage;
}

/** An unknown bucket counts as 0 here. */
export function totalsOf(usage: Usage): Totals {
  const cacheRead = usage.cacheReadTokens ?? 0;
  const cacheWrite = usage.cacheWriteTokens ?? 0;
  const reasoning = usage.reasoningTokens ?? 0;
  return {
    input: (usage.inputTokens ?? 0) + cacheRead + cacheWrite,
    output: (usage.outputTokens ?? 0) + reasoning,
    cacheRead,
    cacheWrite,
    reasoning,
  };
}
