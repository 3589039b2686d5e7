import type { JsonObject } from '../../core/json.ts';
import type { Secrets } from './secrets.ts';
import type { DraftService } from './services.ts';

const mostCalls = 6;

/** Checks that the watched run would have passed: the calls that worked, and an answer. */
export function draftChecks(
  services: readonly DraftService[],
  { input, answer }: { input: string; answer: string },
  secrets: Secrets,
): JsonObject[] {
  const called = services
    .filter(({ settings }) => settings.type === 'http')
    .flatMap(({ name, calls }) => {
      const routes = calls
        .filter(({ status }) => status !== null && status < 300)
        .map(({ request }) => `${request.method} ${generalised(request.path, secrets)}`);
      return [...new Set(routes)].map((route) => ({ called: route, service: name }));
    });
  // An id that the user gave and the answer repeats is likely to be there in any right answer.
  const echoed = input
    .match(/[\p{L}\d_-]*\d[\p{L}\d_-]*/gu)
    ?.find((word) => word.length > 1 && answer.includes(word) && !secrets.areIn(input));
  const said =
    answer.trim() || called.length === 0 ? [{ answer: true, ...(echoed && { contains: echoed }) }] : [];
  return [...called.slice(0, mostCalls), ...said];
}

/** A path with `*` for each part that is not a plain word: an id, or perhaps a key. */
function generalised(path: string, secrets: Secrets): string {
  const [pathname = ''] = path.split('?');
  return pathname
    .split('/')
    .map((part) => (/^(v\d\w{0,6}|[A-Za-z._-]{0,24})$/.test(part) && !secrets.areIn(part) ? part : '*'))
    .join('/');
}
