// How a trial treats the tools inside the agent's process.

import { dirname, join } from 'node:path';
import { accessOf } from '../../agents/index.ts';
import { callPattern } from '../../core/call-pattern.ts';
import { inProcess, toolPortVariable } from '../../core/in-process.ts';
import { hooksDir } from '../../core/package.ts';
import { pythonPath } from '../../env/sandbox/command-line.ts';
import type { ToolPolicy } from '../../gateway/tools/hooked-tools.ts';
import type { TrialContext } from './context.ts';

const pythonHooks = join(hooksDir, 'python');
const nodeHooks = `--require ${JSON.stringify(join(hooksDir, 'node/preload.cjs'))}`;

/** `env`, with the variables that load the hooks into any Python or Node program of the agent. */
export function withHooks(
  env: Record<string, string>,
  { planned, run, slot }: TrialContext,
): Record<string, string> {
  const agent = run.spec.agents[planned.key.agent];
  if (!agent || agent.tools?.hook === false) return env;
  const module = agent.module && run.agentSources.get(agent)?.[0];
  const hooked = Object.assign({}, env);
  hooked[toolPortVariable] = String(slot.gateway.toolPort);
  if (module) hooked.SEATRIAL_MODULE_DIR = dirname(module);
  hooked.PYTHONPATH = env.PYTHONPATH ? pythonPath([pythonHooks, env.PYTHONPATH]) : pythonHooks;
  hooked.NODE_OPTIONS = env.NODE_OPTIONS ? `${nodeHooks} ${env.NODE_OPTIONS}`.trim() : nodeHooks;
  return hooked;
}

export function toolPolicy(context: TrialContext): ToolPolicy {
  const { planned, run } = context;
  let targets: string[] | undefined;
  const listTargets = (): string[] => [
    ...(planned.pins ?? []).flatMap(({ service, name }) => (service === inProcess ? name : [])),
    ...run.spec.faults.use.flatMap(({ service, match = '*' }) =>
      service === inProcess || (service === undefined && match !== '*') ? match : [],
    ),
    // A replay must hold back the tools that a fault held back in the record.
    ...(planned.recorded?.steps ?? []).flatMap(({ service, name, reached }) =>
      service === inProcess && !reached ? name : [],
    ),
  ];
  return {
    hasServices: run.services.some(({ traits }) => traits.abilities.includes('tool-calls')),
    selfContained: planned.selfContained ?? [],
    isTargeted(name) {
      targets ??= listTargets();
      return targets.some((target) => callPattern(target)(name));
    },
    mayRepeat: (selfContained) =>
      mayRepeatTools(context) && (selfContained || !run.services.some(({ traits }) => traits.precious)),
  };
}

/** Whether a fault may make the agent repeat a tool: the spec says so, or no tool can reach anything real. */
function mayRepeatTools({ planned, run }: TrialContext): boolean {
  const agent = run.spec.agents[planned.key.agent];
  if (!agent) return false;
  const isSealed = accessOf(agent, run.driver.confined) === 'sandboxed' && !run.spec.network?.allow.length;
  return agent.tools?.disposable ?? isSealed;
}
