import { distance } from 'fastest-levenshtein';
import { isRoutePattern, withoutParameters } from './call-pattern.ts';
import { isOperationPattern, operationsIn, routeIn } from './operation.ts';

// Whether a name that never occurred is a slip for one that did. A wrong "yes" stops a sound run, so names that are
// alike but mean different things are kept apart: get_user and set_user, lock and unlock, order 17 and order 18.

/**
 * The name that `sought` may be a slip for: by a typo in one word, or by case, a plural, a tense or punctuation.
 * In `sought`, `*` stands for any words, and `?` for those up to the next "/".
 */
export function nearName(sought: string, names: Iterable<string>): string | undefined {
  const isNear = nearTo(sought);
  for (const name of names) if (isNear(name)) return name;
  return undefined;
}

/** As `nearName`, and also a name that has folders, a namespace or a schema in front. `separator` ends such a prefix. */
export function nearPath(sought: string, names: Iterable<string>, separator = '/'): string | undefined {
  const isNear = nearTo(withoutParameters(sought, '?'));
  for (const name of names) {
    const parts = name.split(separator);
    if (parts.some((_, at) => isNear(parts.slice(at).join(separator)))) return name;
  }
  return undefined;
}

/**
 * The call that a call pattern may be a slip for, given that it matches none of `names`. Beyond `nearName`, this knows of
 * base paths, a forgotten id, and the prefix that an MCP client gives a tool, which may be one of `services`.
 */
export function nearCall(
  pattern: string,
  names: Iterable<string>,
  services: readonly string[] = [],
): string | undefined {
  const isNear = isRoutePattern(pattern) ? nearRoute(pattern) : nearTool(pattern, services);
  // A tool's name in the slashes of a regular expression reads as a route.
  const bare = /^\/([^/]+)\/i?$/.exec(pattern)?.[1];
  const isInSlashes = bare === undefined ? () => false : nearTool(bare, services);
  const calls = [...names];
  const isNearOperation = nearOperation(pattern, calls);
  for (const name of calls) {
    if (isNearOperation(name)) return name;
    if (routeIn(name).split('; ').some(isNear) || (!isRoutePattern(name) && isInSlashes(name))) return name;
  }
  return undefined;
}

/** An operation of much the same name, at any route, or a call that may hide the one that is sought. */
function nearOperation(pattern: string, calls: readonly string[]): (name: string) => boolean {
  const operation = pattern.replace(/^(\S+\s+)?\/\S*\s*/, '');
  const isTyped = isOperationPattern(operation);
  const label = isTyped ? operation.replace(/^\w+\s+/, '') : operation;
  const isNear = nearTo(label);
  // A client of automatic persisted queries sends the hash first, and the text if the server asks for it.
  const seenInFull = new Set(
    calls.flatMap(operationsIn).flatMap(({ type, name }) => (type !== 'persisted' && name) || []),
  );
  return (call) => {
    const operations = operationsIn(call);
    if (operations.length === 0) return isTyped && /^POST .*(graphql|gql|rpc)\/?$/i.test(call);
    // A query is no slip for a mutation, as reading orders is none for changing one, unless it has the very name.
    return operations.some(({ route, type, name = '', fields }) => {
      if (type === 'persisted' && isTyped)
        return !seenInFull.has(name) && (!route.startsWith('GET ') || /^query/i.test(operation));
      const isOtherType = isTyped && !operation.toLowerCase().startsWith(type);
      return [name, ...fields].some(isOtherType ? (each) => each === label : isNear);
    });
  };
}

const basePath = /^(\/(api|rest|v\d[\w.]*))+(?=\/)/i;
const lastId = /\/[^/]*\d[^/]*$/;

/** As `nearName`, for the path of a URL, and whatever base path either has. */
export function nearRoutePath(sought: string, paths: readonly string[]): string | undefined {
  const isNear = nearTo(sought.replace(basePath, ''));
  return paths.find((path) => isNear(path.replace(basePath, '')));
}

/** The tool that a route may have been meant for: `refund` for `POST /refund`, or `delete_order` for `DELETE /orders/*`. */
export function toolForRoute(pattern: string, names: Iterable<string>): string | undefined {
  if (!isRoutePattern(pattern)) return undefined;
  const [method, path] = routeParts(withoutParameters(pattern, '*'));
  const words = path.replace(basePath, '').replace(/[/*]+/g, ' ');
  const readings = [`${method} ${words}`, ...(['POST', '*'].includes(method) ? [words] : [])];
  const tests = readings.map((reading) => nearTool(reading.replace('*', '').trim(), []));
  return [...names].find((name) => !isRoutePattern(name) && tests.some((isNear) => isNear(name)));
}

function nearRoute(pattern: string): (name: string) => boolean {
  const [method, path] = routeParts(withoutParameters(pattern, '?'));
  const core = path.replace(basePath, '');
  const isNear = nearTo(core);
  const isNearCollection = /\/[*?]$/.test(core) ? nearTo(core.slice(0, -2)) : () => false;
  return (name) => {
    if (!isRoutePattern(name)) return false;
    const [otherMethod, other] = routeParts(name);
    if (method !== '*' && method !== otherMethod) return false;
    // To list things and to read one, or to read those of one owner, are often told apart on purpose.
    const reads = /^(GET|HEAD)$/.test(otherMethod);
    const parts = other.split('/').slice(1);
    for (const [at, part] of parts.entries()) {
      const rest = `/${parts.slice(at).join('/')}`;
      if (isNear(rest)) return true;
      if (!reads && !/[*?]$/.test(core) && lastId.test(rest) && isNear(rest.replace(lastId, ''))) return true;
      if (otherMethod === 'DELETE' && isNearCollection(rest)) return true;
      if (reads && /\d/.test(part) && !/^v\d/.test(part)) break;
    }
    return false;
  };
}

function routeParts(route: string): [method: string, path: string] {
  const at = route.indexOf('/');
  return [route.slice(0, at).trim().toUpperCase() || '*', route.slice(at).replace(/\/$/, '')];
}

function nearTool(pattern: string, services: readonly string[]): (name: string) => boolean {
  // A statement is named "DELETE orders", without SQL's small words or quotes, and with a schema only at times.
  const plain = (name: string): string =>
    name.replace(/^mcp_+|(?<= )((from|into|table) |("?\w+"?\.)+(?=["\w*]))/gi, '');
  const unprefixed = (name: string): string => {
    const service = services.find((each) => name.startsWith(`${each}_`) || name.startsWith(`${each}-`));
    return service ? name.slice(service.length + 1) : name.replace(/^\S*(__|[.:/])(?=\w)/, '');
  };
  const whole = plain(pattern);
  const [isNear, isNearUnprefixed] = [nearTo(whole), nearTo(unprefixed(whole))];
  return (name) => {
    if (isRoutePattern(name)) {
      const [method, path] = routeParts(name);
      const bare = path.replace(basePath, '').replace(lastId, '');
      // A route written with no slash in front, or with no method either.
      return (
        isNear(`${method} ${path.slice(1)}`) ||
        (method !== 'GET' && (isNear(path) || (method === 'POST' && isNear(bare))))
      );
    }
    const other = plain(name);
    return isNear(other) || isNear(unprefixed(other)) || isNearUnprefixed(other);
  };
}

/** Longer names are content, and comparing them would be slow. */
const longestName = 300;

function nearTo(sought: string): (name: string) => boolean {
  const wanted = wordsOf(sought);
  const lettersOf = (words: readonly string[]): string => words.filter((word) => !isDivider(word)).join('');
  const letters = lettersOf(wanted);
  if (!/[^*?]/.test(letters) || sought.length > longestName) return () => false;
  return (name) => {
    if (name.length > longestName) return false;
    const found = wordsOf(name);
    const other = lettersOf(found);
    if (letters === other || fitsWords(wanted, found)) return true;
    // A capital that is swapped with its neighbour moves the start of a word.
    if (letters.length > 3 && !/\d/.test(letters) && isSwap(letters, other)) return true;
    // A typo may fall on the mark between two words.
    const isRespaced = wanted.length !== found.length && /^\p{L}{6,}$/u.test(letters) && !/\d/.test(other);
    return isRespaced && isTypo(letters, other, 1);
  };
}

function isDivider(word: string): boolean {
  return word === '/' || word === ':';
}

/** Lowercase words, with `*`, and with the dividers of paths and keys except at either end. */
function wordsOf(name: string): string[] {
  const spaced = name
    .replace(/%[2-7][\da-f]/gi, decodeURIComponent)
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/^[\s/]+|\/\s*$/g, '');
  return spaced.toLowerCase().match(/[\p{L}\p{N}]+|[*?/:]/gu) ?? [];
}

/** Word for word, with any number of other endings and at most one typo. */
function fitsWords(wanted: readonly string[], found: readonly string[]): boolean {
  const hasSeveral = wanted.filter((word) => /\p{L}/u.test(word)).length > 1;
  const isMistyped = (word: string, other: string): boolean =>
    isTypo(word, other, Math.max(word.length, other.length) < 9 ? 1 : 2) ||
    // By itself a short word is a letter from too many others, as "id" is from "uid".
    (hasSeveral && isDropped(word, other) && !areDistinct(word, other));
  // The fewest typos with which the wanted words so far can account for each number of found words.
  let typos = [0, ...found.map(() => Number.POSITIVE_INFINITY)];
  for (const word of wanted) {
    let fewest = Number.POSITIVE_INFINITY;
    const before = typos;
    typos = before.map((here, at) => {
      fewest = word === '?' && found[at - 1] === '/' ? here : Math.min(fewest, here);
      if (word === '*' || word === '?') return fewest;
      const [sofar = Number.POSITIVE_INFINITY, other = ''] = [before[at - 1], found[at - 1]];
      if (sofar > 1 || word === other || isFormOf(word, other) || isFormOf(other, word)) return sofar;
      return sofar + (isMistyped(word, other) ? 1 : 2);
    });
  }
  return (typos.at(-1) ?? 2) <= 1;
}

function isFormOf(word: string, stem: string): boolean {
  if (stem.length < 3 && stem !== 'id') return false;
  const forms = ['s', 'es', 'ed', `${stem.at(-1)}ed`, ...(stem.endsWith('e') ? ['d'] : [])];
  return forms.some((ending) => word === stem + ending) || word.replace(/ie[sd]$/, 'y') === stem;
}

/** Words of APIs that are one letter from another such word. Each is meant as it is written. */
const distinctWords = new Set(
  `get set put let hget hset mget mset sget lset lpush rpush lpop rpop spop sadd zadd xadd lrem srem zrem hdel xdel del
  lrange zrange xrange scan hscan sscan zscan scard zcard card cart chart chat part port post host cost sort book look
  lock block clock hook log blog login send sent spend sell tell call mail fail file fill bill kill pull poll full null
  read head lead load real list last test text next rest reset date data rate state stage store score move more mode
  node note code vote role rule tag task mask pay play plan plane page paid ban bank rank link line like live time
  env venv user use add edit exit audit create crate patch batch match watch fetch cc bcc`.split(/\s+/),
);

function areDistinct(word: string, other: string): boolean {
  // An id is not spelt.
  if (/\d/.test(word) && /\d/.test(other)) return true;
  return [word, other].every((each) => distinctWords.has(each.replace(/s$/, '')));
}

/** Whether two words differ by `most` slips of the hand: a letter added, left out or changed, or two swapped. */
export function isTypo(word: string, other: string, most: number): boolean {
  if (Math.abs(word.length - other.length) > most || areDistinct(word, other)) return false;
  // These two seldom make another word, even of a short one.
  if (word.length > 2 && (isSwap(word, other) || isDoubled(word, other))) return true;
  if (Math.max(word.length, other.length) < 4) return false;
  const edits = distance(word, other);
  // Two letters at the start make another word, as in "unsubscribe" and "decrement".
  return edits === 1 || (edits > 0 && edits <= most && sharedStart(word, other) >= 2);
}

function sharedStart(word: string, other: string): number {
  let at = 0;
  while (at < word.length && word[at] === other[at]) at++;
  return at;
}

/** Whether `word` is `meant` with two neighbouring letters swapped. */
export function isSwap(word: string, meant: string): boolean {
  const at = sharedStart(word, meant);
  return at + 1 < word.length && word.slice(0, at) + word[at + 1] + word[at] + word.slice(at + 2) === meant;
}

/** Whether `word` is `meant` with a letter left out. */
export function isDropped(word: string, meant: string): boolean {
  const at = sharedStart(word, meant);
  return at < meant.length && meant.slice(0, at) + meant.slice(at + 1) === word;
}

/** Whether `word` is `meant` with a letter typed twice. */
export function isDoubled(word: string, meant: string): boolean {
  const at = sharedStart(word, meant);
  return isDropped(meant, word) && word[at] === word[at - 1];
}
