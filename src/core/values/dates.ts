/** `year` is null in a date such as "May 20". `month` counts from 1. */
export interface Day {
  year: number | null;
  month: number;
  day: number;
}

export const months = {
  en: 'January February March April May June July August September October November December'.split(' '),
  de: 'Januar Februar März April Mai Juni Juli August September Oktober November Dezember'.split(' '),
  fr: 'janvier février mars avril mai juin juillet août septembre octobre novembre décembre'.split(' '),
  es: 'enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre'.split(' '),
};
const msPerDay = 86_400_000;

const monthName = `(?:${months.en.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join('|')}|Sept)`;
const dayNumber = String.raw`\d{1,2}(?:st|nd|rd|th)?`;
const monthAndDay = `(?:${monthName} ${dayNumber}|${dayNumber} ${monthName})`;

/** The source of a regular expression for dates in ISO form or with an English month. */
export const datePattern = String.raw`\d{4}-\d\d-\d\d|${monthAndDay}(?:,? \d{4})?`;
const writtenDate = new RegExp(`^${monthAndDay}(?:,? (\\d{4}))?$`, 'i');

/** Reads `2026-05-02`, `May 2, 2026`, `2nd May` and `--05-02`, which is how ISO 8601:2000 omits the year. */
export function readDay(text: string): Day | undefined {
  const iso = /^(\d{4}|-)-(\d\d)-(\d\d)$/.exec(text);
  if (iso) return ifReal(iso[1] === '-' ? null : Number(iso[1]), Number(iso[2]), Number(iso[3]));
  const written = writtenDate.exec(text);
  if (!written) return undefined;
  const month = months.en.findIndex((name) => text.toLowerCase().includes(name.slice(0, 3).toLowerCase()));
  return ifReal(written[1] ? Number(written[1]) : null, month + 1, Number(/\d+/.exec(text)?.[0]));
}

export function ifReal(year: number | null, month: number, day: number): Day | undefined {
  const date = new Date(timeOf({ year, month, day }));
  const real = date.getUTCMonth() === month - 1 && date.getUTCDate() === day && (year ?? 1000) >= 1000;
  return real ? { year, month, day } : undefined;
}

/** A date with no year is put in a leap year, so that 29 February exists. */
function timeOf({ year, month, day }: Day): number {
  return Date.UTC(year ?? 2000, month - 1, day);
}

export function daysBetween(from: Day, to: Day): number {
  return (timeOf(to) - timeOf(from)) / msPerDay;
}

export function isoDate({ year, month, day }: Day): string {
  return [year ?? '-', ...[month, day].map((part) => String(part).padStart(2, '0'))].join('-');
}

function ordinal(day: number): string {
  return `${day}${(day < 11 || day > 13 ? ['th', 'st', 'nd', 'rd'][day % 10] : undefined) ?? 'th'}`;
}

/** Ways to write a date that have one reading each: the month is a name unless the year comes first. */
export function dateSpellings(date: Day, language: string | null): string[] {
  const { year, month, day } = date;
  const name = (names: string[]): string => names[month - 1] ?? '';
  if (language === 'en') {
    const [long, short] = [name(months.en), name(months.en).slice(0, 3)];
    const monthFirst = [`${long} ${day}`, `${long} ${ordinal(day)}`, `${short} ${day}`];
    const dayFirst = [`${day} ${long}`, `${ordinal(day)} ${long}`, `${day} ${short}`];
    if (year === null) return [...monthFirst, ...dayFirst];
    return [
      ...monthFirst.map((text) => `${text}, ${year}`),
      ...dayFirst.map((text) => `${text} ${year}`),
      isoDate(date),
    ];
  }
  if (year === null) return [];
  const local: Record<string, string> = {
    de: `${day}. ${name(months.de)} ${year}`,
    fr: `${day === 1 ? '1er' : day} ${name(months.fr)} ${year}`,
    es: `${day} de ${name(months.es)} de ${year}`,
    ja: `${year}年${month}月${day}日`,
  };
  return [local[language ?? ''] ?? isoDate(date)];
}

/** The source of a regular expression for what may be a time of day. */
export const timePattern = String.raw`\d{1,2}(?::\d\d){0,2} ?(?:[ap]m|[AP]M)|\d\d(?::\d\d){1,2}`;

/** HH:MM or HH:MM:SS. Undefined for an impossible time, and for `2:30`, which may be either half of the day. */
export function readTime(text: string): string | undefined {
  const [, hours, rest = '', half] = /^(\d{1,2})((?::[0-5]\d){0,2})(?:\s?([ap])\.?m\.?)?$/i.exec(text) ?? [];
  if (hours === undefined) return undefined;
  const hour = Number(hours);
  if (!half) return hours.length === 2 && hour < 24 && rest ? text : undefined;
  if (hour < 1 || hour > 12) return undefined;
  return withHour(`00${rest || ':00'}`, (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0));
}

export function hourOf(time: string): number {
  return Number(time.slice(0, 2));
}

export function withHour(time: string, hour: number): string {
  return String(hour).padStart(2, '0') + time.slice(2);
}

/** Ways to write a time in English. People disagree about "12 am", and "11:00" alone could be at night. */
export function timeSpellings(time: string): string[] {
  const hour = hourOf(time);
  if (hour === 0 || time.startsWith('12:00')) return [];
  const full = `${hour % 12 || 12}${time.slice(2)}`;
  const half = hour < 12 ? 'am' : 'pm';
  const twelveHour = [...new Set([full, full.replace(/^(\d+):00$/, '$1')])].flatMap((clock) => [
    `${clock} ${half}`,
    `${clock}${half}`,
    `${clock} ${half.toUpperCase()}`,
  ]);
  return hour > 12 ? [...twelveHour, time] : twelveHour;
}
