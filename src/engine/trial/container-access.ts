import { extended, type Scope } from '../../core/template.ts';
import type { CheckProxy, Environment } from '../../env/environment.ts';
import { expandAll } from '../../env/sandbox/command-line.ts';
import type { StartContext } from '../../env/services/service-kind.ts';
import { proxyVariables } from '../../gateway/proxy/environment.ts';
import { isLoopback, loopbackNames, patternFor, type Target } from '../../gateway/proxy/hosts.ts';
import type { Network } from '../../gateway/proxy/network.ts';
import { ProxyServer, type Route } from '../../gateway/proxy/proxy-server.ts';
import type { PreparedService, Services } from './services.ts';
import type { Slot } from './slot.ts';

interface Trial {
  run: { services: readonly PreparedService[] };
  slot: Slot;
  services: Services;
  environment: Environment;
  scope: Scope;
}

/** What services may do with the trial's container, if it has one. */
export function containerAccess(context: Trial): StartContext['container'] {
  const { run, slot, services, environment } = context;
  const { container } = environment;
  if (!container) return undefined;
  /** A shell command is led to the data services and the proxy. It gets neither the agent's `env` nor its model. */
  const variables = (): Promise<Record<string, string>> => {
    const stores = run.services.filter(({ traits }) => !traits.abilities.includes('model-calls')).reverse();
    const scope = extended(context.scope, slot.gateway.references(services.running));
    const provided = expandAll(Object.assign({}, ...stores.map(({ traits }) => traits.agentEnv)), scope);
    return slot.gateway.environment({ ...services.env, ...provided }, slot.folder('agent'));
  };
  let env: Promise<Record<string, string>> | undefined;
  return {
    dir: container.dir,
    staging: slot.folder('trial'),
    watch: (origin, ignore) => container.watch(origin, ignore),
    async start(launch) {
      env ??= variables();
      return container.exec({ ...launch, cwd: container.dir, env: await env }, 'shell');
    },
  };
}

/** Above the ports that Linux hands out, so no program in a container has it by chance. */
const proxyPort = 61_128;

/** A benchmark's tests often install what they need first. Nothing that passes here is recorded or meets a fault. */
export function checkProxy(network: Network, allowsAny: boolean): CheckProxy {
  const url = `http://127.0.0.1:${proxyPort}`;
  const direct = loopbackNames.join(',');
  return {
    allowsAny,
    env: proxyVariables(url, direct),
    serve({ dial, onRefused }) {
      const route = (target: Target): Route => {
        if (network.allows(target) && !network.claimOn(target)) return { type: 'tunnel' };
        // BusyBox's wget ignores NO_PROXY, so it comes here for a server in its own container too.
        if (isLoopback(target)) return { type: 'tunnel', dial: () => dial(target.port) };
        onRefused(patternFor(target));
        return { type: 'refuse', reason: 'A check may reach only the hosts of "network.allow".' };
      };
      const proxy = new ProxyServer(route, () => network.authority());
      return { ports: [proxyPort], adopt: (_, socket) => proxy.accept(socket.on('error', () => {})) };
    },
  };
}
