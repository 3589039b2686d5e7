import type { AgentOptions } from '../../agents/index.ts';
import { InputError } from '../../core/errors.ts';
import type { Sandbox } from '../../env/sandbox/sandbox.ts';
import type { AgentAccess } from '../../gateway/listener.ts';
import type { LoadedSpec } from '../../spec/spec.ts';

/** For an agent that no sandbox can hold: its kind, as a report names it. */
export function unconfinableKind({ url, isolate }: AgentOptions): string | undefined {
  if (url) return 'url agents';
  return isolate === false ? 'module agents with "isolate: false"' : undefined;
}

/** Only the process of a module that is not isolated lasts from one trial to the next. */
export function accessOf(agent: AgentOptions, { confined }: Pick<Sandbox, 'confined'>): AgentAccess {
  if (agent.isolate === false) return 'long-lived';
  return confined && !unconfinableKind(agent) ? 'sandboxed' : 'per-trial';
}

/** Outside the sandbox, a client that ignores the proxy reaches the real host. Only the user may take that risk. */
export function requireSandboxForClaims({ spec, placeOf }: LoadedSpec, sandbox: Sandbox): void {
  if ((typeof spec.sandbox === 'string' ? spec.sandbox : spec.sandbox.mode) === 'off') return;
  for (const [service, { host, listen }] of Object.entries(spec.services)) {
    for (const [name, agent] of Object.entries(spec.agents)) {
      if (!host || accessOf(agent, sandbox) === 'sandboxed') continue;
      // A served agent that is given another address for the service makes no use of the claim.
      if (agent.url && (listen || JSON.stringify(agent).includes(`\${${service}.`))) continue;
      const [cause, remedy] = agent.url
        ? [
            'is already running, so its calls cannot be redirected',
            `Pass it \${${service}.url}, or give the service "listen".`,
          ]
        : agent.isolate === false
          ? ['has "isolate: false", so it runs outside the sandbox', 'Remove "isolate: false".']
          : ['has no sandbox on this machine', sandbox.remedy];
      throw new InputError(
        `agent "${name}" could reach the real ${[host].flat().join(', ')}, since it ${cause}. To accept that risk, set "sandbox: off". Or: ${remedy}`,
        placeOf(['services', service, 'host']),
      );
    }
  }
}
