import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { Change } from '../../../core/change.ts';
import { digest } from '../../../core/digest.ts';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { expand } from '../../../core/template.ts';
import { mcp } from '../mcp/mcp.ts';
import { offeredAt } from '../mcp/offer.ts';
import type { ServiceKind } from '../service-kind.ts';
import { type Caller, serveTau2, type ToolResult } from './bridge.ts';
import { toolsEndpoint } from './endpoint.ts';

const options = z.strictObject({
  type: z.literal('tau2'),
  domain: z.string().min(1).describe('A domain of tau2-bench, such as retail.'),
  python: z
    .string()
    .min(1)
    .optional()
    .describe("The Python in which tau2 is installed. Default: the project's own."),
  offer: mcp.options.shape.offer,
});

const solver = fileURLToPath(new URL('./solver.js', import.meta.url));

function referencesAt(port: number, policy: string): Record<string, string> {
  const { url: mcpUrl, ...stdio } = offeredAt(port);
  return { ...stdio, url: `http://127.0.0.1:${port}`, mcpUrl, policy, solver };
}

/** A domain of τ-bench. A task's fixture is the tau2 task, which sets its state, its user and its reward. */
export const tau2 = {
  type: 'tau2',
  options,

  traits: () => ({
    references: Object.keys(referencesAt(0, '')),
    abilities: ['tool-calls', 'named-tools', 'changes', 'reward'],
    wire: 'http',
    files: [],
    fixtureFile: () => undefined,
  }),

  async prepare(given, run) {
    const open = await serveTau2(given, run);
    return async ({ fixtures, scope }) => {
      const fixture = fixtures.at(-1);
      if (fixture === undefined)
        throw new HarnessError(`it serves only tasks from "tasks: { tau2: ${given.domain} }"`);
      const task = expand(fixture, scope);
      const trial = await open();
      const { policy, tools, user } = await trial.ask('start', { task }).catch((error: unknown) => {
        trial.close();
        throw error;
      });
      const changes: Change[] = [];
      let lost: string | undefined;
      async function call(name: string, json: string, by: Caller): Promise<ToolResult> {
        const result = await trial.ask('call', { name, arguments: json, by }).catch((error: unknown) => {
          lost ??= messageOf(error);
          throw error;
        });
        changes.push(...result.changes);
        return result;
      }
      return {
        references: { policy },
        viaGateway: (port) => referencesAt(port, policy),
        endpoint: toolsEndpoint({ policy, tools, call, userKey: digest(task) }),
        changes: async () => changes.splice(0),
        briefing: { ...user, call: async (name, json) => (await call(name, json, 'user')).content },
        reward: (part, replies) => trial.ask('reward', { part, replies }),
        breakage: () => (lost ? { reason: `could not run a tool: ${lost}`, survivable: false } : undefined),
        stop: async () => trial.close(),
      };
    };
  },
} satisfies ServiceKind<z.output<typeof options>>;
