import { type AgentOptions, unconfinableKind } from '../agents/index.ts';
import { containerOf } from '../env/containers/options.ts';
import type { Spec, Task } from './spec.ts';

export function hasContainer(task: Pick<Task, 'sandbox'>, spec: Pick<Spec, 'sandbox'>): boolean {
  return containerOf(spec.sandbox, task.sandbox) !== undefined;
}

/** Whether the agent stays on this machine when its trial has a container. */
export function runsOutside(agent: AgentOptions, { services }: Pick<Spec, 'services'>): boolean {
  if (unconfinableKind(agent)) return true;
  return agent.runs ? agent.runs === 'outside' : Object.values(services).some(({ type }) => type === 'shell');
}

/** How much of a run is in containers. With `only`, nothing needs a sandbox on this machine. */
export function containersIn(spec: Spec): 'none' | 'some' | 'only' {
  const contained = spec.tasks.filter((task) => hasContainer(task, spec));
  if (contained.length === 0) return 'none';
  const isLocal = (agent: AgentOptions): boolean => !unconfinableKind(agent) && runsOutside(agent, spec);
  return contained.length < spec.tasks.length || Object.values(spec.agents).some(isLocal) ? 'some' : 'only';
}
