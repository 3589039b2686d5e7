import { InputError, messageOf } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { credentialName, REDACTED, redactor, withoutKeyShapes } from '../../core/secrets.ts';
import { runPattern, TimeLimitError } from '../../core/user-code.ts';
import { type Span, unpacked } from '../importers/otel/span.ts';

const secretName = `(?:${credentialName}|cvv|ssn)`;
const secretKey = new RegExp(`${secretName}$`, 'i');

/**
 * Redacted from production traffic, besides API keys: any value with a secret's name, and personal data. Every
 * repetition is bounded or cannot overlap the next, so that no text makes these patterns slow.
 */
const shapes = [
  new RegExp(String.raw`(?<=${secretName}\\?["']? ?[:=] ?\\?["'])[^"'\\]+`, 'gi'),
  new RegExp(String.raw`(?<=${secretName}(?:=|: ))(?!Bearer |Basic \[)[^\s"'\\&,;[]{4,}`, 'gi'),
  /(?<![\p{L}\d._+-])[\p{L}\d._+-]{1,64}(?:@|%40)(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}/gu,
  // A US Social Security number, and phone numbers that are written as such.
  /(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])/g,
  /(?<![\w+-])(?:\+\d(?:[ ()-]{0,2}\d){8,14}|(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4})(?![\w-])/g,
];

const cardLike = /(?<![\w.-])[2-6]\d{3}(?:\d{10,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})(?![\w-])/g;

export interface Scrubber {
  text(text: string): string;
  span(span: Span): Span;
}

/** Hides the spec's secrets, credentials and personal numbers of well-known shapes, and the user's own patterns. */
export function scrubber(secrets: readonly string[], patterns: readonly string[]): Scrubber {
  const known = redactor(secrets);
  const own = patterns.map(compiled);
  const hideCards = (given: string): string =>
    given.replace(cardLike, (number) => (passesLuhn(number) ? REDACTED : number));
  const without = (all: readonly RegExp[], given: string): string =>
    all.reduce((rest, pattern) => rest.replace(pattern, (found) => found && REDACTED), given);
  function withoutOwn(given: string): string {
    try {
      return own.length === 0 ? given : runPattern(own.join(' or '), () => without(own, given));
    } catch (error) {
      // Any part of a text that could not be searched may be what the pattern was to hide.
      if (error instanceof TimeLimitError) return REDACTED;
      throw error;
    }
  }
  const text = (given: string): string =>
    without(shapes, withoutKeyShapes(withoutOwn(hideCards(known(given)))));

  function value(given: Json): Json {
    if (typeof given === 'number') return hideCards(known(String(given))) === REDACTED ? REDACTED : given;
    if (Array.isArray(given)) return given.map(value);
    if (isObject(given)) return record(given, text);
    if (typeof given !== 'string') return given;
    // JSON in a string is scrubbed as data: escapes would hide a match, and a replacement could break it.
    const inner = unpacked(given) ?? given;
    if (typeof inner === 'string') return text(given);
    const scrubbed = JSON.stringify(value(inner));
    return scrubbed === JSON.stringify(inner) ? hideCards(given) : scrubbed;
  }

  function record(
    given: JsonObject,
    name = (key: string): string => withoutKeyShapes(known(key)),
  ): JsonObject {
    return Object.fromEntries(
      Object.entries(given).map(([key, item]) => [
        name(key),
        item && secretKey.test(key) ? REDACTED : value(item),
      ]),
    );
  }

  return {
    text,
    span: (span) => ({
      ...span,
      name: text(span.name),
      error: span.error && text(span.error),
      attributes: record(span.attributes),
      events: span.events.map(({ name, attributes }) => ({
        name: text(name),
        attributes: record(attributes),
      })),
    }),
  };
}

function compiled(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'g');
  } catch (error) {
    throw new InputError(`--redact takes a regular expression (${messageOf(error)}).`);
  }
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, '')].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return digits.reduce((sum, digit) => sum + (digit > 9 ? digit - 9 : digit), 0) % 10 === 0;
}
