// A tool's arguments, results and errors, on their way to and from the gateway.

import type { FromHook, ToHook, ToolResult } from '../../core/in-process.ts';
import type { Json } from '../../core/json.ts';

/** What a tool did. */
export type Outcome = { value: unknown } | { error: unknown };

/** Leaves out those that are not data, such as a framework's context. */
export function encodeArguments(given: unknown): Json {
  const named = typeof given === 'object' && given && !Array.isArray(given) ? given : { input: given };
  return Object.fromEntries(
    Object.entries(named).flatMap(([name, value]) => {
      const json = value === undefined ? undefined : jsonOf(value);
      return json === undefined ? [] : [[name, JSON.parse(json)]];
    }),
  );
}

export function messageFor(outcome: Outcome): FromHook {
  if ('value' in outcome) return { type: 'returned', ...encodeResult(outcome.value) };
  const { error } = outcome;
  const text = error instanceof Error || typeof error !== 'object' ? String(error) : jsonOf(error);
  return { type: 'raised', error: text ?? 'Error' };
}

/** Returns or throws what the agent is to get. With no verdict, that is the tool's own outcome. */
export function conclude(verdict: ToHook | undefined, outcome: Outcome = { value: undefined }): unknown {
  if (verdict?.type === 'raise') throw errorFor(verdict);
  if (verdict?.type === 'replace')
    return verdict.format === 'json' ? JSON.parse(verdict.content) : verdict.content;
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}

function errorFor(verdict: Extract<ToHook, { type: 'raise' }>): Error {
  const error = new Error(verdict.message);
  if (verdict.error === 'timeout') return Object.assign(error, { name: 'TimeoutError', code: 'ETIMEDOUT' });
  if (verdict.error !== 'status') return Object.assign(error, { code: 'ECONNRESET' });
  const { status, retryAfterMs } = verdict;
  return Object.assign(error, { status, ...(retryAfterMs !== null && { retryAfterMs }) });
}

function encodeResult(value: unknown): ToolResult {
  if (typeof value === 'string') return { format: 'text', content: value };
  const content = jsonOf(value ?? null);
  return content === undefined
    ? { format: 'opaque', content: `<${(value as object).constructor?.name ?? 'object'}>` }
    : { format: 'json', content };
}

/** Undefined unless the value is data throughout. A stream is not, nor what steers LangChain, such as a Command. */
function jsonOf(value: unknown): string | undefined {
  try {
    return JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
      const own = this[key];
      if (typeof own === 'bigint') return String(own);
      if (typeof own === 'object' && own && !isData(own)) throw new TypeError('not data');
      return item;
    });
  } catch {
    return undefined;
  }
}

function isData(value: object): boolean {
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  return ['Object', 'Array', 'Date', 'URL'].includes(kind) && !('lc_direct_tool_output' in value);
}
