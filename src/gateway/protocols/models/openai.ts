import type { Json } from '../../../core/json.ts';
import type { Usage } from '../../../core/usage.ts';
import { numberAt } from './fields.ts';
import { disjoint, type ModelApi, totalsOf } from './model-api.ts';

/** What OpenAI's two APIs have in common. */
export const openai = {
  provider: 'openai',
  framing: ({ body }) => (body.stream === true ? 'events' : 'body'),
  overloaded: 503,
  errorBody: (status, message) => ({
    error: {
      message,
      type: status === 429 ? 'requests' : status < 500 ? 'invalid_request_error' : 'server_error',
      param: null,
      code: status === 429 ? 'rate_limit_exceeded' : null,
    },
  }),
} satisfies Partial<ModelApi>;

/** The two APIs count alike, under other names. */
type Names = readonly [input: string, output: string];

export function readUsage(body: Json, [inputName, outputName]: Names): Usage {
  const at = (field: string): number | undefined => numberAt(body, `/usage/${field}`);
  const input = at(`${inputName}_tokens`);
  const output = at(`${outputName}_tokens`);
  return disjoint({
    input,
    // Some compatible servers leave reasoning out of the output's count, and it shows only in the total.
    output: output === undefined ? undefined : Math.max(output, (at('total_tokens') ?? 0) - (input ?? 0)),
    // Mistral has used all three spellings.
    cacheRead:
      at(`${inputName}_tokens_details/cached_tokens`) ??
      at('prompt_token_details/cached_tokens') ??
      at('num_cached_tokens'),
    cacheWrite: at(`${inputName}_tokens_details/cache_write_tokens`),
    reasoning: at(`${outputName}_tokens_details/reasoning_tokens`),
  });
}

export function writeUsage(usage: Usage, [inputName, outputName]: Names): Json {
  const { input, output, cacheRead, cacheWrite, reasoning } = totalsOf(usage);
  return {
    [`${inputName}_tokens`]: input,
    [`${inputName}_tokens_details`]: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
    [`${outputName}_tokens`]: output,
    [`${outputName}_tokens_details`]: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
}
