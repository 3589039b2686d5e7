import { datePattern, hourOf, isoDate, readDay, readTime, timePattern } from '../../../core/values/dates.ts';
import { currencyPattern, readCurrency, readMoney } from '../../../core/values/money.ts';
import { readQuantity, unitPattern } from '../../../core/values/quantities.ts';
import type { Variable } from '../../../core/variable.ts';
import { anyMark, type Marks, markPattern } from './marks.ts';
import { gaps } from './tokens.ts';

const standingAlone = (source: string): RegExp =>
  new RegExp(`(?<![^${gaps}(])(?:${source})(?=[.,;:!?)]{0,3}(?:[${gaps}]|$))`, 'gu');
const priced = (amount: string): RegExp =>
  standingAlone(`(?:${currencyPattern}) ?${amount}|${amount} ?(?:${currencyPattern})`);
const numeral = String.raw`\d(?:[\d.,]{0,20}\d)?`;

type Reader = (text: string, before: string, marks: Marks) => Variable | undefined;

const readers: [RegExp, Reader][] = [
  [standingAlone(datePattern), date],
  [standingAlone(timePattern), time],
  [priced(numeral), money],
  [priced(markPattern), moneyAroundVariable],
  [standingAlone(`${numeral} ?(?:${unitPattern})`), quantity],
];

/** In a task about code or formats, how a value is spelt may be the point. Typed variables still count. */
const aboutSoftware = /`|\b(?:format|formatted|regex|parse[rs]?|parsing|function|string|csv|json)\b/i;

/** Puts a mark on each date, time, amount and quantity that has only one reading. */
export function markValues(text: string, marks: Marks): string {
  const active = aboutSoftware.test(marks.reveal(text)) ? [] : readers;
  const marked = active.reduce(
    (rest, [pattern, read]) =>
      rest.replace(pattern, (found: string, index: number) => {
        const value = read(found, rest.slice(Math.max(0, index - 12), index), marks);
        return value ? marks.hide(found, value) : found;
      }),
    text,
  );
  return marked.replace(anyMark, (mark: string, index: number) =>
    marks.valueAt(mark) && isEntangled(marked, index, marks) ? marks.hide(mark) : mark,
  );
}

function date(text: string, before: string): Variable | undefined {
  const day = /\b(?:order|booking|batch|snapshot|backup) $/i.test(before) ? undefined : readDay(text);
  // "In May 20 people left" holds no date.
  if (!day || (day.year === null && !/\b(?:on|for|by|until|from|to|before|after|since|is) $/i.test(before))) {
    return undefined;
  }
  return { type: 'date', value: isoDate(day), text };
}

function time(text: string, before: string): Variable | undefined {
  const value = readTime(text);
  if (!value) return undefined;
  // With no am or pm, "10:30" may be at night, and "14:30" a duration, a score or a verse.
  const isClock = /m/i.test(text) || (hourOf(value) > 12 && /\b(?:at|by|before|after|until) $/i.test(before));
  return isClock ? { type: 'time', value, text } : undefined;
}

function money(text: string): Variable | undefined {
  // "$1" is as likely to be a parameter.
  const read = /^\$\d$/.test(text) ? undefined : readMoney(text);
  return read && { type: 'money', ...read, text };
}

/** "${{amount}}" and "{{amount}} USD": the template gives the currency that the variable lacks. */
function moneyAroundVariable(text: string, _before: string, marks: Marks): Variable | undefined {
  const inner = marks.valueAt(text.match(anyMark)?.[0] ?? '');
  const currency = readCurrency(text.replace(anyMark, '').trim());
  const isBare = inner?.type === 'number' || (inner?.type === 'money' && inner.currency === null);
  return isBare && currency
    ? { type: 'money', value: inner.value, currency, text: marks.reveal(text) }
    : undefined;
}

function quantity(text: string): Variable | undefined {
  // "5g" is a network.
  const read = /^\dg$/.test(text) ? undefined : readQuantity(text);
  return read && { type: 'quantity', ...read, text };
}

const joiner = '(?:,? | ?[-–—/x×] ?|,? (?:to|and|or|by|through|bis|und|oder|à|et|ou|a|y) )';
const bareNumber = String.raw`\d[\d.,:]*(?:st|nd|rd|th)?`;
const numberBefore = new RegExp(
  String.raw`(?:(?<![\p{L}\d_#])${bareNumber}(?<![.:])|\b(?:half|quarter)(?: past)?)${joiner}$`,
  'iu',
);
const numberAfter = new RegExp(String.raw`^${joiner}(?:the )?(?:\d|a half|a quarter)`, 'iu');
const qualifierBefore = new RegExp(`(?:${currencyPattern}|\\b(?:US|CA|AU|NZ|HK|[A-Z]{2}[DN])) $`);
const qualifierAfter = new RegExp(
  `^ (?:${currencyPattern}|k|m|mn|bn|hundred|thousand|million|billion|trillion|mio|millionen|millions|grand|lakh|crore|cents?|pesos?|canadian|australian|us|[ap]\\.?m|uhr|o'clock|sharp|squared|cubed|in the (?:morning|afternoon|evening))(?!\\p{L})|^[万億千時]`,
  'iu',
);

/** Whether the words around a value are part of its meaning: "5 to 10 kg", "May 20 or 21", "$5 million", "$40 CAD". */
function isEntangled(text: string, index: number, marks: Marks): boolean {
  // A neighbouring value that is complete by itself does not count, unless the two touch, as in "2 hours 30 minutes".
  const shown = (side: string): string =>
    side.replace(anyMark, (mark) => (marks.valueAt(mark) ? '\0' : marks.reveal(mark)));
  const before = shown(text.slice(Math.max(0, index - 24), index)).slice(-24);
  const after = shown(text.slice(index + 2, index + 26)).slice(0, 24);
  const type = marks.valueAt(text.slice(index, index + 2))?.type;
  if (numberBefore.test(before) || numberAfter.test(after)) return true;
  if (type === 'date') return /\bthe $/i.test(before) || /^,? (?:of |Street|Road)/.test(after);
  if (type === 'quantity' && (/\0(?: and)? $/.test(before) || /^ (?:and )?\0/.test(after))) return true;
  return (
    qualifierBefore.test(before) ||
    qualifierAfter.test(after) ||
    (type === 'money' && /^ \(?[A-Z]{3}\b/.test(after))
  );
}
