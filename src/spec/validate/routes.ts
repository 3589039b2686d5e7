import { closest } from 'fastest-levenshtein';
import { callPattern, isRoutePattern, withoutParameters } from '../../core/call-pattern.ts';
import { tokenize } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { serviceKindOf } from '../../env/services/index.ts';
import type { Check } from '../../grade/checks/check.ts';
import { inside, type Origin } from '../mistakes.ts';
import type { Validation } from './references.ts';

/** A rule on a route that the API does not have could never be hit. That can be told where a file lists the routes. */
export async function validateRoutes({
  spec,
  origin,
  tasks,
  dir,
  mistakes,
}: Pick<Validation, 'spec' | 'origin' | 'tasks' | 'dir' | 'mistakes'>): Promise<void> {
  const services = Object.entries(spec.services).filter(([, { type }]) => type === 'http');
  const routes = new Map<string, string[] | undefined>();
  for (const [name, options] of services)
    routes.set(name, await serviceKindOf(options).routes?.(options, dir));
  if (![...routes.values()].some(Boolean)) return;

  // A table of tasks may repeat one check thousands of times.
  const problems = new Map<string, string | undefined>();
  const problemWith = (pattern: string, names: readonly string[]): string | undefined => {
    if (!isRoutePattern(pattern.trim()) || !names.every((name) => routes.get(name))) return undefined;
    const declared = names.flatMap((name) => routes.get(name) ?? []);
    if (declared.some(canMatch(pattern))) return undefined;
    const bare = declared.map((route) => withoutParameters(route));
    const nearest = declared[bare.indexOf(closest(withoutParameters(pattern), bare))];
    const elsewhere =
      Object.keys(spec.services).length > names.length
        ? ' If the call goes to another service, name that in "service".'
        : '';
    return `"${pattern}" is no operation in the OpenAPI file of ${listed(
      names.map((name) => `"${name}"`),
      'or',
    )}. The nearest is "${nearest}". Correct it, or add it to the file.${elsewhere}`;
  };
  const check = (pattern: unknown, service: string | undefined, at: Origin, key: string): void => {
    if (typeof pattern !== 'string') return;
    const id = JSON.stringify([pattern, service]);
    if (!problems.has(id))
      problems.set(id, problemWith(pattern, service === undefined ? [...routes.keys()] : [service]));
    const problem = problems.get(id);
    if (problem) mistakes.add(at.placeOf([key]), problem);
  };

  for (const layer of [{ ...origin, task: spec }, ...new Set(tasks.flatMap(({ layers }) => layers))]) {
    for (const role of ['expect', 'never'] as const) {
      const checks: readonly Check[] = layer.task[role] ?? [];
      for (const [index, { called, before, after, service }] of checks.entries()) {
        const at = inside(layer, role, index);
        check(called, service, at, 'called');
        // These look at every service, so they are checked only where the call that they order is.
        if (service === undefined || Object.keys(spec.services).length === 1)
          for (const [key, pattern] of Object.entries({ before, after })) check(pattern, service, at, key);
      }
    }
  }
  const { use, service: only } = spec.faults;
  for (const [index, { match, service = only }] of (Array.isArray(use) ? use : []).entries())
    check(match, service, inside(origin, 'faults', 'use', index), 'match');
}

/** Whether some call to a route would match the pattern. The route's parameters are tried with the pattern's own segments. */
function canMatch(template: string): (route: string) => boolean {
  const text = tokenize(template)
    .map((token) => (token.type === 'text' ? token.text : '*'))
    .join('');
  // What follows the path names a GraphQL or JSON-RPC operation.
  const pattern = text.trim().replace(/(\/\S*) .*/s, '$1');
  const matches = callPattern(pattern);
  const own = withoutParameters(pattern).replaceAll('*', '1').replace(/\/$/, '').split('/');
  return (route) => {
    const parts = route.replace(/(?<! )\/$/, '').split('/');
    const filled = (shift: number): string =>
      parts
        .map((part, at) => {
          const segment = own[at + shift] ?? '';
          return part.includes('{') && callPattern(`/${part}`)(`GET /${segment}`)
            ? segment
            : withoutParameters(part, '1');
        })
        .join('/');
    return [withoutParameters(route, '1'), filled(0), filled(own.length - parts.length)].some(matches);
  };
}
