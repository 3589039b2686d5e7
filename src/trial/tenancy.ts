import type { AgentOptions } from '../agents/index.ts';
import type { Tenancy } from '../gateway/listener.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Only a command runs in the sandbox, and only a module's process lasts from one trial to the next. */
export function tenancyOf(agent: AgentOptions, { confined }: Sandbox): Tenancy {
  if (agent.module && !agent.isolate) return 'resident';
  return agent.command && confined ? 'confined' : 'passing';
}
