import { fitsGlob, type Glob, globOf } from './glob.ts';
import { isOperationPattern, operationsIn, spellingsOf } from './operation.ts';
import { withStandIns } from './template.ts';

/**
 * A route parameter, as frameworks and API documents write one: `{id}`, `<int:id>`, `:id`, `[id]`, `$orderId` or `%s`.
 * Only at the start of a segment does a colon begin one, so `/models/x:generate` is a plain route.
 */
const parameter =
  /(\{[^{}/,]*\}|<[^<>/]+>|(?<=\/)(?::[A-Za-z_]\w*(?:\([^/]*\))?|\[{1,2}[^[\]/]+\]{1,2}|\$\w*(?:id|Id|ID)\b|%[sd](?![^/])))/;

/** One that takes the rest of the path: `[...slug]`, `{*rest}`, `{+name}`, `{name=**}`, `{file:path}` or `<path:file>`. */
const catchAll = /\.\.\.|\*|^\{\+|^<path:|:path\}$/;

/**
 * Tests the name of a call against a tool's name or `METHOD /path`, where `*` stands for any text, and
 * a route parameter for one segment.
 * A bare `/path` takes any method. Case matters only in a path, and a trailing slash not at all.
 * SQL statements that were sent together are one call, named `DELETE a; INSERT b`, which either part matches.
 * A GraphQL or JSON-RPC call matches its route, its operation, or the one followed by the other.
 */
export function callPattern(pattern: string): (name: string) => boolean {
  if (pattern === '*') return () => true;
  const trimmed = pattern.trim();
  const whole = canonical(trimmed.startsWith('/') ? `* ${trimmed}` : trimmed);
  const isRoute = isRoutePattern(whole);
  const glob = isRoute ? routeGlob(whole) : globOf(whole.toLowerCase());
  const fits = (part: string): boolean =>
    fitsGlob(glob, isRoute ? canonical(part) : canonical(part).toLowerCase());
  const fitsWhole = (name: string): boolean =>
    fits(name) || (name.includes('; ') && name.split('; ').some(fits));
  const goesPastPath = /^\S+ \S+ /.test(whole);
  return (name) => {
    const operations = operationsIn(name);
    if (operations.length === 0) return fitsWhole(name);
    return (
      (goesPastPath && fitsWhole(name)) ||
      operations.some((operation) => {
        const { route } = operation;
        if (fits(route)) return true;
        if (isRoute && !goesPastPath) return false;
        return spellingsOf(operation).some((words) => fits(isRoute ? `${canonical(route)} ${words}` : words));
      })
    );
  };
}

function routeGlob(route: string): Glob {
  return route
    .split(parameter)
    .flatMap(
      (part, index): Glob => (index % 2 ? [{ any: catchAll.test(part) ? 'text' : 'name' }] : globOf(part)),
    );
}

/** The pattern with `segment` for each parameter, or `*` if it takes the rest of the path. */
export function withoutParameters(pattern: string, segment = '*'): string {
  return pattern
    .split(parameter)
    .map((part, index) => (index % 2 === 0 ? part : catchAll.test(part) ? '*' : segment))
    .join('');
}

/** Whether a pattern can only match a call over HTTP, and not a tool by its name. */
export function isRoutePattern(pattern: string): boolean {
  return /^(\S+\s+)?\//.test(pattern);
}

/** Whether only the request itself can match a pattern: it names a route, or a GraphQL or JSON-RPC operation. */
export function isRequestPattern(pattern: string): boolean {
  return isRoutePattern(pattern) || isOperationPattern(pattern);
}

const slips: [shape: RegExp, problem: string][] = [
  [/^tools\/call\b/, 'an MCP call is named by its tool. Write the name of the tool, or "*" for any.'],
  [
    /^(\S+\s+)?https?:\/\//i,
    'a call is named without its host. Write its method and path, as in "POST /refunds".',
  ],
  [
    /^(GET|POST|PUT|PATCH|DELETE)[:/]/,
    'a space goes between the method and the path, as in "POST /refunds".',
  ],
  [
    /^\^|\$$|\\[dwsb/.]|\.\+|\]\+|\*\+|\(\w+\|/,
    'it is no regular expression. "*" stands for any text, and ":id" for one segment of a path.',
  ],
  [/^\/(\*|[A-Za-z]+)\s.*\/i?$/, 'it is no regular expression. Leave out the slashes around it.'],
  [
    /^[\w*.-]+\s*[|,]|[|,]\s*([A-Z]+ )?\/|\/\{[^{}]*,/,
    'it names one call, and not a choice of several. Write one for each, or use "*".',
  ],
  [/\(\)$/, 'a tool is named without brackets. Leave out "()".'],
];

/** Why a pattern could never match, if that can be told from the pattern alone. */
export function patternProblem(pattern: string): string | undefined {
  if (pattern.includes('?')) return 'a call is named without its query. Leave out the part from "?" on.';
  const slip = slips.find(([shape]) => shape.test(withoutParameters(withStandIns(pattern)).trim()));
  if (slip) return slip[1];
  if (isOperationPattern(pattern))
    return /^\w+ +[^\s(),|]+$/.test(withStandIns(pattern).trim())
      ? undefined
      : 'an operation is its type and one name, as in "mutation refundOrder".';
  const [, method, rest] = /^(\S+)\s+(.*)$/.exec(pattern.trim()) ?? [];
  if (method === undefined || rest === undefined || pattern.startsWith('/')) return undefined;
  // A statement or a command, such as "INSERT refunds". DELETE is both that and an HTTP method.
  const verb = /^(?!(GET|HEAD|POST|PUT|PATCH|OPTIONS|QUERY)$)([A-Z]+|\*)$/;
  if (verb.test(method) && !rest.startsWith('/')) return undefined;
  if (!/^(\*|get|head|post|put|patch|delete|options|query)$/i.test(method)) {
    return `"${method}" is not an HTTP method. Write a tool's name, a method and a path ("POST /refunds"), or a statement in capitals ("INSERT refunds").`;
  }
  return /^[/*]/.test(rest) ? undefined : 'the path must start with "/", as in "POST /refunds".';
}

function canonical(name: string): string {
  return name
    .replace(/^(\S+)\s+(?=[/*])/, (_, method: string) => `${method.toUpperCase()} `)
    .replace(/(?<=[^ ])\/$/, '');
}
