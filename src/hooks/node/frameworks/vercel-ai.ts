import { callTool, isGeneratorFunction, streamTool, type ToolCall } from '../calls.ts';
import type { Hook } from './hook.ts';

interface Tool {
  execute?(input: unknown, options?: { abortSignal?: AbortSignal }): unknown;
}

interface Request {
  toolCall: { toolName: string };
  tools?: Record<string, Tool>;
}

/** Every tool goes through `executeToolCall`, which turns what it throws into an error for the model. */
export const vercelAi: Hook<(request: Request) => unknown> = {
  package: 'ai',
  file: 'dist/index\\.m?js',
  binding: 'executeToolCall',
  wrap: (executeToolCall) => (request: Request) => {
    const name = request.toolCall?.toolName;
    const tool = request.tools?.[name];
    if (!tool?.execute) return executeToolCall(request);
    const execute: Tool['execute'] = (input, options) => {
      const call = { name, input, signal: options?.abortSignal };
      const work = (): unknown => tool.execute?.(input, options);
      return isGeneratorFunction(tool.execute) ? outputsOf(call, work) : callTool(call, () => lastOf(work()));
    };
    const hooked: Tool = Object.create(tool, { execute: { value: execute } });
    return executeToolCall({ ...request, tools: { ...request.tools, [name]: hooked } });
  },
};

/** The last output is the result, so a fault that changes it adds one. */
async function* outputsOf(call: ToolCall, work: () => unknown): AsyncGenerator<unknown> {
  let last: unknown;
  const result = yield* streamTool(call, async function* () {
    for await (last of work() as AsyncIterable<unknown>) yield last;
    return last;
  });
  if (result !== last) yield result;
}

/** A plain function may return a generator too, which is known too late to pass its early outputs on. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result;
  let last: unknown;
  for await (const output of result as AsyncIterable<unknown>) last = output;
  return last;
}
