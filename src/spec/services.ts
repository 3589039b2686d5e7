import { appName } from '../agents/agent-kind.ts';
import { type AgentOptions, runsElsewhere } from '../agents/index.ts';
import { fixedPortOf } from '../agents/web/serve.ts';
import { memoize } from '../analysis/measure/memoize.ts';
import { isWrite, namesWrite } from '../core/call-effect.ts';
import type { Json } from '../core/json.ts';
import type { Step } from '../core/step.ts';
import { placeholdersIn } from '../core/template.ts';
import { type ServiceOptions, traitsOf } from '../env/services/index.ts';
import type { Traits } from '../env/services/service-kind.ts';
import type { Check } from '../grade/checks/check.ts';
import { hasContainer } from './containers.ts';
import type { ParsedSpec } from './schema.ts';
import type { Spec } from './spec.ts';

/** The services that this one refers to, and that must therefore be up before it starts. */
export function dependenciesOf(name: string, services: Readonly<Record<string, ServiceOptions>>): string[] {
  const owners = placeholdersIn((services[name] ?? null) as Json).flatMap((placeholder) =>
    placeholder.type === 'reference' ? placeholder.name.split('.', 1) : [],
  );
  return [...new Set(owners)].filter((owner) => Object.hasOwn(services, owner));
}

/** A chain of references that leads from a service back to itself, if there is one. */
export function cycleFrom(
  name: string,
  services: Readonly<Record<string, ServiceOptions>>,
  chain: string[] = [],
): string[] | undefined {
  if (chain.includes(name)) return chain[0] === name ? [...chain, name] : undefined;
  return dependenciesOf(name, services)
    .map((next) => cycleFrom(next, services, [...chain, name]))
    .find(Boolean);
}

/** Whether a check that needs a GET, and names this service or none, asks the app that `serve` starts. */
export function asksApp(
  name: string | undefined,
  agents: Readonly<Record<string, AgentOptions>>,
  services: Readonly<Record<string, ServiceOptions>>,
): boolean {
  if (!Object.values(agents).every(({ serve }) => serve)) return false;
  if (name !== undefined) return name === appName && !(name in services);
  return !Object.values(traitsOf(services)).some(({ abilities }) => abilities.includes('get'));
}

const outsideTrial = /^(\/|\.\.\/|\$\{(spec\.dir|env\.))/;

/** The name of the service or file that a check may read and that outlives the trial, if there is one. */
export function sharedStateOf(
  check: Check,
  services: Readonly<Record<string, Traits>>,
  inContainer = false,
): string | undefined {
  const references = placeholdersIn(check as Json).flatMap(({ type, name }) =>
    type === 'reference' ? name : [],
  );
  // State that is keyed by the trial's id is not shared.
  if (references.includes('trial.id')) return undefined;
  if (typeof check.file === 'string')
    return !inContainer && outsideTrial.test(check.file) ? check.file : undefined;
  return Object.entries(services).find(([name, { shared, abilities }]) => {
    if (!shared) return false;
    // An environment variable is the other way in which a spec spells the service's address.
    if ('command' in check)
      return references.some((each) => [name, 'env'].includes(each.split('.')[0] ?? ''));
    return (
      ('http' in check || 'module' in check) && abilities.includes('get') && (check.service ?? name) === name
    );
  })?.[0];
}

/** Whether trials must run one at a time. Otherwise one trial's write to shared state would pass the checks of another. */
export function takesTurns(spec: Spec, confined = true): boolean {
  const services = traitsOf(spec.services);
  return (
    // In the sandbox, each slot has its own ports.
    Object.values(spec.agents).some((agent) => agent.reset || (!confined && fixedPortOf(agent))) ||
    Object.values(services).some((traits) => traits.takesTurns) ||
    spec.tasks.some((task) =>
      [spec, task]
        .flatMap(({ expect, never }) => [...expect, ...never])
        .some((check) => sharedStateOf(check, services, hasContainer(task, spec)) !== undefined),
    )
  );
}

/** Whether an agent may have tools in its own process: it talks to a model, or the spec says so. */
export function showsTools({
  agent,
  agents = {},
  services,
}: Pick<ParsedSpec, 'agent' | 'agents' | 'services'>): boolean {
  return (
    Object.values(services).some(({ type }) => type === 'model') ||
    [agent, ...Object.values(agents)].some(
      (each) => each?.tools && each.tools.hook !== false && !runsElsewhere(each),
    )
  );
}

/** The services that keep their state to themselves, and not in a store or a folder whose changes are recorded. */
const unwatchedIn = memoize((services: Spec['services']): string[] => {
  const traits = traitsOf(services);
  const isWatched = (name: string): boolean =>
    Boolean(traits[name]?.abilities.includes('changes')) ||
    services[name]?.type === 'shell' ||
    placeholdersIn(services[name] as Json).some((placeholder) => placeholder.name === 'trial.dir') ||
    dependenciesOf(name, services).some(isWatched);
  return Object.keys(services).filter((name) => !isWatched(name));
});

/** The calls that may have changed something which no snapshot shows. `POST /search` is taken at its word. */
export function unwatchedWrites({ services }: Spec, steps: readonly Step[]): Step[] {
  return steps.filter(
    (step) =>
      step.reached &&
      unwatchedIn(services).includes(step.service ?? '') &&
      (step.real?.status ?? 0) < 400 &&
      isWrite(step) &&
      namesWrite(step.name.replace(/^POST .*\/(?=(search|query|lookup)$)/, '')),
  );
}

/** The names of the services that pass calls on to a real model. */
export function realModelsOf({ services }: Pick<Spec, 'services'>): string[] {
  return Object.entries(services).flatMap(([name, service]) =>
    service.type === 'model' && service.upstream ? name : [],
  );
}
