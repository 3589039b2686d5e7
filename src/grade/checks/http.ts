import { z } from 'zod';
import { asText, isObject, type Json, type JsonObject } from '../../core/json.ts';
import { nearRoutePath } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { expand } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { boundOnItems } from './bound.ts';
import { defineCheck } from './check.ts';
import { known, missed } from './sought.ts';

export const http = defineCheck({
  subject: 'http',
  options: {
    http: z
      .string()
      .startsWith('/', 'must be a path on the service, starting with "/".')
      .describe(
        'Subject: the parsed body of a GET of this path, sent straight to the service. It needs a matcher.',
      ),
  },
  matcher: 'required',
  needs: () => ['get'],
  reads: () => ['live-service'],
  async observe({ http }, { service, scope, steps }, question) {
    const path = expand(http, scope, encodeURIComponent).replace(/[^!-~]+/g, encodeURI);
    const { status = 0, body = null } = (await service('get', question.service).get?.(path)) ?? {};
    if (status >= 200 && status < 300)
      return {
        value: body,
        holds: true,
        unclear: ignoredFilter(path, body),
        lacks:
          question.role === 'never' && hasMorePages(body)
            ? `needs the whole list, and ${path} gave only a page of it`
            : undefined,
        added: Array.isArray(body) && steps.some(({ name }) => name === `POST ${path.split('?')[0]}`),
        caveats: Array.isArray(body) ? boundOnItems(body, (item) => item, question) : [],
        sought: question.matcher?.name === 'exists' ? known('path', path) : [],
      };
    const found = `status ${status}: ${clipped(asText(body), 200)}`;
    if (status !== 404 && status !== 410) throw new Error(`GET ${path} gave ${found}`);
    // A misspelt path looks just like a thing that is not there, unless that is the very question.
    if (question.matcher?.name !== 'exists') return { value: undefined, holds: false, found, unsure: true };
    return { value: undefined, holds: false, found, sought: soughtPath(path, steps) };
  },
});

function hasMorePages(body: Json): boolean {
  if (!isObject(body) || !Object.values(body).some(Array.isArray)) return false;
  const paging = Object.assign({}, body, ...[body.meta, body.pagination, body.links].filter(isObject));
  return Object.entries(paging).some(
    ([name, value]) =>
      value && /^(has_?(more|next(_?page)?)|next(_?(page|cursor|token|url|link|page_?token))?)$/i.test(name),
  );
}

/** Servers ignore a parameter that they do not know, and the check would then be about every item. */
function ignoredFilter(path: string, body: Json): string | undefined {
  const lists = isObject(body) ? Object.values(body) : [body];
  const items = lists.flatMap((list) => (Array.isArray(list) ? list : [])).filter((item) => isObject(item));
  const stemOf = (name: string): string => name.toLowerCase().replace(/(?<=.)[_-]?id$/, '');
  for (const [name, wanted] of new URLSearchParams(path.split('?')[1])) {
    // These may be an order, a range or a search, and so need not be any item's value.
    if (!/^[\p{L}\d_-]+$/u.test(wanted) || /^(all|any|asc|desc|me|\d{4}-\d\d.*)$/i.test(wanted)) continue;
    const isOther = (item: JsonObject): boolean =>
      Object.keys(item).some((field) => stemOf(field) === stemOf(name)) &&
      !asText(item).toLowerCase().includes(wanted.toLowerCase());
    if (items.some(isOther))
      return `the service ignored "${name}=${wanted}". Use a filter that it has, or "contains"`;
  }
  return undefined;
}

/** The agent's own calls show which paths the service has: this one, or the collection that it is in. */
function soughtPath(path: string, steps: readonly Step[]): Sought[] {
  const paths = steps.flatMap(({ kind, request }) => (kind === 'tool' && request?.path.split('?')[0]) || []);
  const [own = ''] = path.split('?');
  const wanted = [own, own.replace(/\/[^/]*\d[^/]*(\/?)$/, '$1')];
  if (wanted.some((each) => paths.includes(each))) return known('path', path);
  return missed('path', path, wanted.map((each) => nearRoutePath(each, paths)).find(Boolean));
}
