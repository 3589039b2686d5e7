import { escapeRegExp } from '../../core/text.ts';

export interface Alias {
  old: string;
  now: string;
  made: GeneratedKind;
}

/** The fields in which model APIs stream text and a tool call's arguments, a piece to an event. */
const piece = /("(arguments|partial_json|delta|text|content|input)":\s*")((?:[^"\\]|\\.)*)/g;

const wordStart = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]|%[\dA-F]{2}))`;
/** After a field that is named as an id, or in a path. */
const idStart = String.raw`(?<=(?:[iI][dD]\\*"?[:=]? ?\\*"?|[a-z]/|#))`;

/** Finds a value where it stands by itself. A short value must be a whole word, or it would match by chance. */
export function patternOf(value: string): string {
  const text = escapeRegExp(value);
  return value.length >= 12 ? text : String.raw`${wordStart}${text}(?![A-Za-z\d])`;
}

/** What each id, time and address of the record has become in this trial. */
export class Aliases {
  readonly #now = new Map<string, string>();
  readonly #old = new Map<string, string>();
  #pattern: RegExp | undefined;

  add({ old, now, made }: Alias): void {
    // A short duration such as 12 would match unrelated text.
    if (made === 'time' && old.length < 8) return;
    this.#now.set(old, now);
    if (made === 'id') this.#old.set(now, old);
    this.#pattern = undefined;
  }

  has(old: string, now: string): boolean {
    return this.#now.get(old) === now || this.applied(old) === now;
  }

  /** True if either already stands for another: one key used twice is not the same as two keys. */
  taken(old: string, now: string): boolean {
    return this.#now.has(old) || this.#old.has(now);
  }

  /** What the record has in place of the first of today's ids that is in this text. */
  formerIn(text: string): string | undefined {
    return [...this.#old].find(([now]) => now.length >= 8 && text.includes(now))?.[1];
  }

  applied(text: string): string {
    return this.#now.size > 0 ? text.replace(this.#any(), (old) => this.#now.get(old) ?? old) : text;
  }

  /** For a model's stream, which may split a value over several events. Every event stays where it was. */
  appliedToStream(text: string): string {
    if (this.#now.size === 0) return text;
    const found = [...text.matchAll(piece)];
    const byField = new Map<string | undefined, string[]>();
    for (const [, , field, content = ''] of found) {
      const pieces = byField.get(field) ?? [];
      pieces.push(content);
      byField.set(field, pieces);
    }
    for (const [field, pieces] of byField) byField.set(field, this.#across(pieces).reverse());
    let from = 0;
    const parts = found.map(({ 0: all, 1: opening, 2: field, index }) => {
      const between = this.applied(text.slice(from, index));
      from = index + all.length;
      return between + opening + byField.get(field)?.pop();
    });
    return parts.join('') + this.applied(text.slice(from));
  }

  /** A new value goes whole into the piece where the old one began. */
  #across(pieces: readonly string[]): string[] {
    const joined = pieces.join('');
    const matches = [...joined.matchAll(this.#any())].reverse();
    let at = 0;
    let end = 0;
    return pieces.map(({ length }) => {
      end += length;
      let result = '';
      for (let next = matches.at(-1); next && next.index < end; next = matches.at(-1)) {
        result += joined.slice(at, next.index) + this.#now.get(next[0]);
        at = next.index + next[0].length;
        matches.pop();
      }
      result += joined.slice(at, Math.max(at, end));
      at = Math.max(at, end);
      return result;
    });
  }

  #any(): RegExp {
    this.#pattern ??= new RegExp(
      [...this.#now.keys()]
        .sort((a, b) => b.length - a.length)
        .map((old) => (old.length < 4 ? idStart : '') + patternOf(old))
        .join('|'),
      'g',
    );
    return this.#pattern;
  }
}

// Recognises values that are generated anew in every trial: ids, times and local addresses.

const time = String.raw`\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?`;
const month = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*';
const weekday = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?';
const day = String.raw`\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}|${weekday}(?:\d\d? ${month} \d{4}|${month} +\d\d?,? \d{4})`;
const moment = String.raw`${weekday}${month} +\d\d? ${time} \d{4}|(?:${day})(?:(?:T|,? )\d?${time.slice(2)}(?:Z|[+-]\d\d:?\d\d)?)?|\d\d:\d\d:\d\d(?:\.\d+)?|1\d{9}(?:\d{3}){0,3}(?:\.\d+)?`;
const duration = String.raw`\d+(?:\.\d+)? ?ms|\d+\.\d+ ?s(?:econds)?`;
/** A slot's folder, and an address on loopback. */
const place = String.raw`seatrial-\w{6}/slot-\d+|(?:127\.0\.0\.1|localhost)(?::|%3A)\d+`;
/** That folder inside one word, as where Claude Code names a project after its path. */
const flatSlot = /seatrial-\w{6}-slot-\d+/;

const token = new RegExp(
  String.raw`\\[nrt]|%[\dA-F]{2}|(?:${place}|${moment}|${duration})(?![^\W_])|[\w-]+|[^\w-]`,
  'g',
);
const whole = (source: string): RegExp => new RegExp(`^(?:${source})$`);
const [isMoment, isDuration, isPlace] = [whole(moment), whole(duration), whole(place)];

const opaqueKey = /idempoten|nonce|(request|trace|span|correlation|invocation|run|trial)_?id|traceparent/;
const idKey = /(^|_)(ids?|uuid|guid|key|token|ref|reference|etag|cursor|session|pid|port|seed|signature)$/;
const clockKey = /(^|_)(at|time|timestamp|ts|now|elapsed|duration|latency|took|uptime)(_(ms|s|ns|seconds))?$/;

/** `id` stands for one thing throughout a trial. A `time` or a `place` may differ each time that it is read. */
type GeneratedKind = 'id' | 'time' | 'place';

/** Words, times and addresses, and each character between them. */
export function tokensOf(text: string): string[] {
  return text.match(token) ?? [];
}

/** What a field's name says of its value. Any value of an `opaque` field is made up. */
export function roleOf(key: string): 'opaque' | 'id' | 'time' | undefined {
  const name = key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase();
  if (opaqueKey.test(name)) return 'opaque';
  if (idKey.test(name)) return 'id';
  return clockKey.test(name) ? 'time' : undefined;
}

/** The kind of generated value that both tokens look like, or undefined if they do not look generated. */
export function generatedKindOf(old: string, now: string, key: string): GeneratedKind | undefined {
  const both = (pattern: RegExp): boolean => pattern.test(old) && pattern.test(now);
  const role = roleOf(key);
  if (both(isPlace)) return 'place';
  if (both(flatSlot)) return old.replace(flatSlot, '') === now.replace(flatSlot, '') ? 'place' : undefined;
  if (both(isMoment) || both(isDuration)) return 'time';
  if (role === 'time' && both(/^\d+(\.\d+)?$/)) return 'time';
  if (role === 'opaque') return 'id';
  const [a, b] = coresOf(old, now);
  const shortest = Math.min(a.length, b.length);
  const hasDigit = /\d/.test(a + b);
  if (role === 'id' && hasDigit && shortest >= 4) return 'id';
  if (/^\d+$/.test(a + b)) return shortest >= 9 ? 'id' : undefined;
  // Random letters may hold no digit, but they mix upper and lower case as no word does.
  const jumbled = a.length === b.length && /[A-Z]{2}[a-z]|[a-z][A-Z][a-z]?[A-Z]/.test(`${a} ${b}`);
  return shortest >= 6 && Math.abs(a.length - b.length) <= 3 && (hasDigit || jumbled) ? 'id' : undefined;
}

/** The two tokens without the words that they share at either end, as in `refund-…-1`. */
export function coresOf(old: string, now: string): [string, string] {
  const [a = [], b = []] = [old, now].map((text) => text.split(/([-_])/));
  while (a.length > 1 && b.length > 1 && a[0] === b[0]) for (const parts of [a, b]) parts.shift();
  while (a.length > 1 && b.length > 1 && a.at(-1) === b.at(-1)) for (const parts of [a, b]) parts.pop();
  return [a.join(''), b.join('')];
}
