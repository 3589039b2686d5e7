import { callTool } from '../calls.ts';
import type { Hook } from './hook.ts';

interface Options {
  name?: string;
  execute(input: unknown, context: unknown, details?: { signal?: AbortSignal }): unknown;
}

/** `tool()` calls `execute` inside the tool's error function and its timeout. */
export const openaiAgents: Hook<(options: Options) => { name: string }> = {
  package: '@openai/agents-core',
  file: 'dist/tool\\.m?js',
  binding: 'tool',
  wrap: (tool) => (options: Options) => {
    // A proxy keeps the function's name, which may be the tool's.
    const execute = new Proxy(options.execute, {
      apply: (target, _self, args: Parameters<Options['execute']>): unknown =>
        callTool({ name: made.name, input: args[0], signal: args[2]?.signal }, () =>
          target.apply(options, args),
        ),
    });
    const made = tool(Object.create(options, { execute: { value: execute } }));
    return made;
  },
};
