import type { Json } from '../core/json.ts';
import { placeholdersIn } from '../core/template.ts';
import type { ServiceOptions } from '../env/services/index.ts';

/** The services that this one refers to, and that must therefore be up before it starts. */
export function dependenciesOf(name: string, services: Readonly<Record<string, ServiceOptions>>): string[] {
  const owners = placeholdersIn((services[name] ?? null) as Json).flatMap((placeholder) =>
    placeholder.type === 'reference' ? placeholder.name.split('.', 1) : [],
  );
  return [...new Set(owners)].filter((owner) => Object.hasOwn(services, owner));
}

/** A chain of references that leads from a service back to itself, if there is one. */
export function circleFrom(
  name: string,
  services: Readonly<Record<string, ServiceOptions>>,
  chain: string[] = [],
): string[] | undefined {
  if (chain.includes(name)) return chain[0] === name ? [...chain, name] : undefined;
  return dependenciesOf(name, services)
    .map((next) => circleFrom(next, services, [...chain, name]))
    .find(Boolean);
}
