import { createContext, Script } from 'node:vm';
import { clipped } from './text.ts';

/** The user's pattern or code was stopped, so what it would have given is not known. */
export class TimeLimitError extends Error {
  override name = 'TimeLimitError';
}

let caller: { script: Script; context: { work?: () => unknown } } | undefined;

/** Runs work that never yields, and which no timer or signal handler could therefore interrupt. */
function withTimeLimit<Result>(limitMs: number, complaint: string, work: () => Result): Result {
  caller ??= { script: new Script('work()'), context: createContext({}) };
  const { script, context } = caller;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: limitMs }) as Result;
  } catch (error) {
    // This error is of the other context, so it is no instance of our Error.
    const code = (error as { code?: unknown } | null)?.code;
    throw code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? new TimeLimitError(complaint) : error;
  } finally {
    context.work = undefined;
  }
}

const codeLimitMs = 10_000;

/** Calls a function of the user's in our own process. The limit holds until it first awaits. */
export function runUserCode<Result>(work: () => Result): Result {
  return withTimeLimit(codeLimitMs, `it ran for ${codeLimitMs / 1000}s without a pause`, work);
}

const patternLimitMs = 1000;
/** Nothing else runs meanwhile, so a pattern that has run out of time once is given less from then on. */
const slowPatternLimitMs = 100;
const slowPatterns = new Set<string>();

/** Every use of a regular expression that the user wrote goes through this, since one can backtrack for years. */
export function runPattern<Result>(pattern: string, work: () => Result): Result {
  try {
    return withTimeLimit(
      slowPatterns.has(pattern) ? slowPatternLimitMs : patternLimitMs,
      `the pattern ${clipped(pattern, 200)} ran out of time. Look for a repeat inside a repeat, as in (\\w+\\s?)+, and write it as one: [\\w\\s]+`,
      work,
    );
  } catch (error) {
    if (error instanceof TimeLimitError) slowPatterns.add(pattern);
    throw error;
  }
}
