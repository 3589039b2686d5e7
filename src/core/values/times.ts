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
