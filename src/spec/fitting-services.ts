import { suggest } from '../core/errors.ts';
import type { Ability } from '../core/service.ts';
import type { Traits } from '../env/services/service-kind.ts';
import type { Mistakes, Origin } from './mistakes.ts';

const examples: Record<Ability, string> = {
  sql: 'a database service',
  get: 'an http service',
  keys: 'a redis service',
  objects: 'an s3 service',
  changes: 'a service that holds data',
  'named-tools': "a model, MCP or data service, whose traffic gives tools' names",
  'tool-calls': 'an http service',
  'model-calls': 'a model service',
};

/** The services that something may be about. Notes a mistake if there are none. */
export function servicesFor(
  what: string,
  needs: readonly Ability[] | undefined,
  named: string | undefined,
  at: Origin,
  { services, mistakes }: { services: Readonly<Record<string, Traits>>; mistakes: Mistakes },
): string[] {
  const names = Object.keys(services);
  if (named !== undefined && !names.includes(named)) {
    mistakes.add(at.placeOf(['service']), `unknown service "${named}". ${suggest(named, names)}`);
    return [];
  }
  const able = (name: string): boolean =>
    !needs || needs.some((ability) => services[name]?.abilities.includes(ability));
  const fitting = (named === undefined ? names : [named]).filter(able);
  if (needs?.[0] && fitting.length === 0) {
    const lack =
      named === undefined ? 'the spec has none. Add one under "services".' : `"${named}" is not one.`;
    mistakes.add(
      at.placeOf(named === undefined ? [] : ['service']),
      `${what} needs ${examples[needs[0]]}, and ${lack}`,
    );
  }
  return fitting;
}
