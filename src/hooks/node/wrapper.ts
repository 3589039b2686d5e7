import { callTool, callToolNow } from './calls.ts';

type Tool = (this: unknown, ...args: unknown[]) => unknown;

/**
 * The wrapper for a tool that no framework's hook reaches.
 *
 * @example
 * const tool = globalThis.seatrialTool ?? ((fn) => fn); // Outside Seatrial, it does nothing.
 * const refund = tool(async function refund({ order }) { … });
 */
export function wrapTool(tool: Tool, name = tool.name): Tool {
  if (!name) throw new TypeError('seatrialTool needs a name for this function, as in: tool(fn, "refund")');
  let promises = Object.prototype.toString.call(tool) === '[object AsyncFunction]';
  return new Proxy(tool, {
    apply(target, self, args: unknown[]) {
      const call = { name, input: args.length === 1 ? args[0] : { ...args } };
      return (promises ? callTool : callToolNow)(call, () => {
        const result = Reflect.apply(target, self, args);
        promises ||= result instanceof Promise;
        return result;
      });
    },
  });
}
