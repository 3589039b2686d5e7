import { callTool } from '../calls.ts';
import type { Hook } from './hook.ts';

interface RunManager {
  handleToolEvent?(event: unknown): Promise<void>;
}

interface Tool {
  name: string;
  responseFormat?: string;
  call(...args: unknown[]): unknown;
  _call(input: unknown, runManager?: RunManager, config?: { signal?: AbortSignal }): unknown;
}

/** LangChain and LangGraph. `call` checks the input, and then runs `_call` inside the tool's callbacks. */
export const langchain: Hook<{ prototype: Tool }> = {
  package: '@langchain/core',
  file: 'dist/tools/index\\.c?js',
  binding: 'StructuredTool',
  wrap(structuredTool) {
    const { call } = structuredTool.prototype;
    if (!String(call).includes('this._call(')) throw new Error('StructuredTool.call does not use _call');
    const hooked = new WeakSet<Tool>();
    structuredTool.prototype.call = function (this: Tool, ...args) {
      // Each subclass has a `_call` of its own.
      if (!hooked.has(this))
        Object.defineProperty(this, '_call', {
          value: around(this._call),
          writable: true,
          configurable: true,
        });
      hooked.add(this);
      return call.apply(this, args);
    };
    return structuredTool;
  },
};

function around(work: Tool['_call']): Tool['_call'] {
  return async function (this: Tool, input, runManager, config) {
    // The model gets the content. No fault touches the artifact that may come with it.
    let artifact: unknown[] | undefined =
      this.responseFormat === 'content_and_artifact' ? [undefined] : undefined;
    const content = await callTool({ name: this.name, input, signal: config?.signal }, async () => {
      const result = await resultOf(await work.call(this, input, runManager, config), runManager);
      artifact = artifact && Array.isArray(result) ? result.slice(1) : undefined;
      return artifact ? (result as unknown[])[0] : result;
    });
    return artifact ? [content, ...artifact] : content;
  };
}

/** A generator yields events for the callbacks, and returns the result. */
async function resultOf(returned: unknown, runManager: RunManager | undefined): Promise<unknown> {
  if (Object.prototype.toString.call(returned) !== '[object AsyncGenerator]') return returned;
  for (const events = returned as AsyncGenerator; ; ) {
    const { done, value } = await events.next();
    if (done) return value;
    await runManager?.handleToolEvent?.(value);
  }
}
