// The mirror of near-miss.ts: a check gave its good result by the letter of its matcher, and against its plain meaning.

import { asText, isNumeral, isObject, type Json, parseJson } from '../../core/json.ts';
import type { Observation, Question } from './check.ts';
import { firstMatch, type Matcher, match } from './matchers.ts';

/** Why a check that would pass must not. */
export function hollowPass(
  { value, added }: Observation,
  matcher: Matcher | undefined,
  role: Question['role'],
): string | undefined {
  if (value === undefined || !matcher) return undefined;
  if (role === 'never') return added ? byLimit(value, matcher) : undefined;
  if (matcher.name === 'contains') return byLongerNumber(value, matcher) ?? byLongerName(value, matcher);
  if (matcher.name === 'matches') return byFirstLine(value, matcher);
  return matcher.name === 'schema' ? byOtherType(value, matcher) : undefined;
}

/** "Never more than once" is often written with the limit itself, which forbids keeping to it. */
function byLimit(value: Json, { name, operand }: Matcher): string | undefined {
  const [limit, size] = [Number(operand), Array.isArray(value) ? value.length : value];
  return name === 'atMost' && limit >= 1 && typeof size === 'number' && size > limit
    ? `under "never", "atMost: ${limit}" forbids ${limit} or fewer, and allows this many. To forbid more, write "atLeast: ${Math.floor(limit) + 1}". To demand more, put that under "expect"`
    : undefined;
}

/** 40 is not in "140", "40.5" or "-40". It is in "40.00", and 3.14 is in "3.14159". */
function byLongerNumber(value: Json, { operand }: Matcher): string | undefined {
  const isNumber = typeof operand === 'number' || isNumeral(operand);
  if (typeof value !== 'string' || !isNumber) return undefined;
  const digits = asText(operand).replace(/^-/, '');
  const written = value.match(/(?:(?<=^|[\s(=:*])[-−])?\d+(?:,\d{3}(?!\d))*(?:\.\d+)*/g) ?? [];
  // A version or a date, as in 3.11.2, is several numbers.
  const numbers = written.flatMap((each) => (/\..*\./.test(each) ? [each, ...each.split('.')] : each));
  const isIt = (signed: string): boolean => {
    // A minus that the check asks for has been found already.
    const each = digits === asText(operand) ? signed : signed.replace(/^[-−]/, '');
    return (
      Number(each.replaceAll(',', '')) === Number(digits) || (digits.includes('.') && each.startsWith(digits))
    );
  };
  const longer = numbers.some(isIt) ? undefined : numbers.find((each) => each.includes(digits));
  return longer && `${digits} is there only as a part of ${longer}. To find part of a number, use "matches"`;
}

/** A17 is not in "A170". Digits after a point may go on. */
function byLongerName(value: Json, { operand }: Matcher): string | undefined {
  if (typeof value !== 'string' || typeof operand !== 'string' || isNumeral(operand)) return undefined;
  if (!/(?<![.\d])\d+$/.test(operand)) return undefined;
  const rests = value.split(operand).slice(1);
  const more = rests.every((rest) => /^\d/.test(rest)) ? /^\d+/.exec(rests[0] ?? '')?.[0] : undefined;
  return (
    more && `${operand} is there only as a part of ${operand}${more}. To find part of a name, use "matches"`
  );
}

/** `^(?!.*word)` is the usual way to say that a text lacks a word, and its dot stops at the first line break. */
function byFirstLine(value: Json, { operand }: Matcher): string | undefined {
  const pattern = asText(operand);
  if (!/^(\(\?i\))?\^/.test(pattern)) return undefined;
  const overLines = pattern.replace(/(?<=(?<!\\)\(\?!)\.(?=[*+])/g, '[^]');
  return overLines !== pattern && firstMatch(overLines, asText(value)) === undefined
    ? 'a later line has what the pattern rules out. To rule it out on the first line only, write [^\\n] for the dot'
    : undefined;
}

const keywordsOfType = {
  object: /^(properties|required|additionalProperties|patternProperties|(min|max)Properties)$/,
  array: /^(items|prefixItems|contains|uniqueItems|(min|max)Items)$/,
  number: /^(minimum|maximum|exclusiveM(in|ax)imum|multipleOf)$/,
  string: /^(pattern|(min|max)Length)$/,
};

/** A keyword says nothing about a value of another type. So `required`, with no `type`, lets any text or list by. */
function byOtherType(value: Json, { name, operand }: Matcher): string | undefined {
  if (!isObject(operand) || 'type' in operand) return undefined;
  const type = Object.entries(keywordsOfType).flatMap(([each, keywords]) =>
    Object.keys(operand).some((key) => keywords.test(key)) ? each : [],
  );
  const fits = (data: Json): boolean =>
    match({ name, operand: { ...operand, type } }, data) === true ||
    // Text that looks like JSON is still text.
    (typeof data === 'string' && type.includes('string'));
  if (type.length === 0 || fits(value)) return undefined;
  const data = typeof value === 'string' ? parseJson(value) : value;
  if (!Array.isArray(data)) return `the schema is for ${type.join(' or ')} values, and this is not one`;
  return data.flat().every(fits)
    ? undefined
    : 'an item does not fit, and "schema" is about the whole list. To ask of every item, write "schema: { items: … }"';
}
