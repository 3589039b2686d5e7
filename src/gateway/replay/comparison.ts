import { isObject, type Json, parseJson } from '../../core/json.ts';
import { clipped } from '../../core/text.ts';
import type { Alias } from './aliases.ts';
import { roleOf, tokensOf } from './aliases.ts';

export interface Difference {
  /** As in `items[0].amount`; empty for the value as a whole. */
  where: string;
  expected: string;
  got: string;
}

/** Given two differing values: true if they are known aliases, a new alias if they can become one, or else false. */
export type AliasRule = (old: string, now: string, key: string) => Alias | boolean;

/** Lists longer than this are only compared in order. */
const mostReordered = 200;
/** In characters, on either side of a difference in a text. */
const context = 30;

/** A recorded value against today's, which may differ in the values that are made afresh in every trial. */
export class Comparison {
  readonly differences: Difference[] = [];
  readonly aliases: Alias[] = [];
  /** True if a list held the same items in another order, as one sorted by a random id does. */
  reordered = false;
  readonly #rule: AliasRule;
  readonly #anyOrder: boolean;

  constructor(rule: AliasRule, anyOrder = false) {
    this.#rule = rule;
    this.#anyOrder = anyOrder;
  }

  add(old: Json | undefined, now: Json | undefined, where = '', key = ''): this {
    if (old === now) return this;
    if (Array.isArray(old) && Array.isArray(now)) this.#lists(old, now, where, key);
    else if (isObject(old) && isObject(now)) this.#objects(old, now, where);
    else if (typeof old === 'string' && typeof now === 'string') this.#texts(old, now, where, key);
    else if (!(typeof old === 'number' && typeof now === 'number' && this.#numbers(old, now, key)))
      this.differences.push({ where, expected: shown(old), got: shown(now) });
    return this;
  }

  #objects(old: Record<string, Json>, now: Record<string, Json>, where: string): void {
    const added = Object.keys(now).filter((name) => !Object.hasOwn(old, name));
    const at = (name: string): string => (where ? `${where}.${name}` : name);
    for (const [name, value] of Object.entries(old)) {
      // A map may be keyed by ids.
      const heir = Object.hasOwn(now, name) ? -1 : added.findIndex((other) => this.#alike(name, other, ''));
      this.add(value, now[(heir < 0 ? undefined : added.splice(heir, 1)[0]) ?? name], at(name), name);
    }
    for (const name of added) this.add(undefined, now[name], at(name), name);
  }

  #lists(old: Json[], now: Json[], where: string, key: string): void {
    const left = [...now];
    const mayMove = this.#anyOrder && old.length === now.length && old.length <= mostReordered;
    for (let at = 0; at < Math.max(old.length, now.length); at++) {
      const fits = (item: Json): boolean =>
        new Comparison(this.#rule, true).add(old[at], item, '', key).differences.length === 0;
      const found = mayMove ? Math.max(0, left.findIndex(fits)) : 0;
      this.reordered ||= found > 0;
      this.add(old[at], left.splice(found, 1)[0], `${where}[${at}]`, key);
    }
  }

  #numbers(old: number, now: number, key: string): boolean {
    return this.#alike(String(old), String(now), key);
  }

  #texts(old: string, now: string, where: string, key: string): void {
    const [oldData, nowData] = [old, now].map((text) =>
      /^\s*[[{]/.test(text) ? parseJson(text) : undefined,
    );
    if (oldData && nowData) return void this.add(oldData, nowData, where, key);
    const [a, b] = [tokensOf(old), tokensOf(now)];
    const known = this.aliases.length;
    const first = a.findIndex((token, at) => {
      const other = b[at];
      return (
        other === undefined || (token !== other && !this.#alike(token, other, fieldBefore(a, at) ?? key))
      );
    });
    if (first < 0 && a.length === b.length) return;
    // A signed token or a cursor has punctuation of its own, in no fixed places.
    if ((roleOf(key) || !/^\/|[^\w+/=.-]/.test(old + now)) && !/\s/.test(old + now) && old.length >= 16) {
      const piecemeal = this.aliases.splice(known);
      if (/[a-z].*[A-Z]/.test(old) && this.#alike(old, now, key)) return;
      this.aliases.push(...piecemeal);
    }
    const at = first < 0 ? a.length : first;
    this.differences.push({ where, expected: around(a, at), got: around(b, at) });
  }

  #alike(old: string, now: string, key: string): boolean {
    const ruling = this.#rule(old, now, key);
    if (typeof ruling === 'boolean') return ruling;
    const clashes = (other: Alias): boolean => (other.old === ruling.old) !== (other.now === ruling.now);
    if (ruling.made === 'id' && this.aliases.some(clashes)) return false;
    this.aliases.push(ruling);
    return true;
  }
}

/** The name in `id: 42`, `'id'=42` or `ticket id 42`, within a text. */
function fieldBefore(tokens: readonly string[], at: number): string | undefined {
  return /([\w-]+)(?:\\?["']?\s*[:=]\s*\\?["']?|(?<=\b(?:id|pid|port)) )$/i.exec(
    tokens.slice(Math.max(0, at - 7), at).join(''),
  )?.[1];
}

function around(tokens: readonly string[], at: number): string {
  const before = tokens.slice(0, at).join('');
  const lead = before.length > context ? `…${before.slice(-context)}` : before;
  return JSON.stringify(lead + clipped(tokens.slice(at).join(''), 2 * context));
}

function shown(value: Json | undefined): string {
  return value === undefined ? 'nothing' : clipped(JSON.stringify(value), 4 * context);
}
