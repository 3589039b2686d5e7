import { z } from 'zod';
import { asText } from '../core/json.ts';
import type { CheckResult, Outcome } from '../core/trial.ts';
import type { Result } from './importer.ts';
import { usageFrom } from './quantities.ts';
import { anyJson, extra, extraNumber, extraText } from './shape.ts';

// `EvaluateResult` in promptfoo's src/types/index.ts, as versions 2 and 3 of its output have it.

const varsSchema = extra(z.record(z.string(), anyJson));

const tokensSchema = extra(
  z.object({
    prompt: extraNumber,
    completion: extraNumber,
    completionDetails: extra(z.object({ reasoning: extraNumber, cacheReadInputTokens: extraNumber })),
  }),
);

const componentSchema = z.object({
  pass: z.boolean(),
  reason: extraText,
  assertion: extra(z.object({ type: z.string(), metric: extraText, value: anyJson })),
});

export const rowSchema = z.object({
  id: extraText,
  success: z.boolean(),
  score: extraNumber,
  namedScores: extra(z.record(z.string(), anyJson)),
  /** 1: an assertion failed. 2: the provider or the grader broke. */
  failureReason: extraNumber,
  /** Set for both of those. */
  error: extraText,
  gradingResult: extra(z.object({ reason: extraText, componentResults: extra(z.array(componentSchema)) })),
  provider: extra(z.object({ id: extraText, label: extraText })),
  prompt: extra(z.object({ raw: extraText, label: extraText, display: extraText })),
  promptIdx: extraNumber,
  repeatGroupId: extraText,
  testCase: extra(z.object({ description: extraText, vars: varsSchema, assert: anyJson })),
  vars: varsSchema,
  response: extra(z.object({ output: anyJson, cached: extra(z.boolean()), tokenUsage: tokensSchema })),
  latencyMs: extraNumber,
  cost: extraNumber,
});

export type Row = z.infer<typeof rowSchema>;

export function resultOf(row: Row): Omit<Result, 'file' | 'task'> {
  const { id, error, gradingResult, response, latencyMs } = row;
  const outcome = outcomeOf(row);
  const { prompt, completion, completionDetails: details } = response?.tokenUsage ?? {};
  const counts = {
    input: prompt,
    output: completion,
    reasoning: details?.reasoning,
    cacheRead: details?.cacheReadInputTokens,
  };
  return {
    uid: id,
    outcome,
    score: outcome && row.score,
    reason: outcome ? (error ?? gradingResult?.reason) : 'The test has no assertions.',
    input: row.prompt?.raw,
    answer: response?.output === undefined ? null : asText(response.output),
    checks: checksOf(row),
    resources: { durationMs: latencyMs ?? null },
    usage: usageFrom(counts, row.cost),
  };
}

/** promptfoo passes a test that asserts nothing. Nothing was checked, so here it is unscored. */
function outcomeOf({ success, failureReason, error, gradingResult }: Row): Outcome | undefined {
  if (success) return gradingResult?.reason === 'No assertions' ? undefined : 'passed';
  const broke = failureReason ? failureReason === 2 : error !== undefined && !gradingResult;
  return broke ? 'errored' : 'failed';
}

function checksOf({ gradingResult }: Row): CheckResult[] {
  const uses = new Map<string, number>();
  return (gradingResult?.componentResults ?? []).flatMap(({ pass, reason = '', assertion }) => {
    if (!assertion) return [];
    const { type, metric = type, value } = assertion;
    const use = (uses.get(metric) ?? 0) + 1;
    uses.set(metric, use);
    return {
      name: use > 1 ? `${metric} ${use}` : metric,
      role: 'expect',
      kind: 'source',
      outcome: pass ? 'passed' : 'failed',
      expected: value === undefined ? type : `${type} ${asText(value)}`,
      found: reason,
    };
  });
}
