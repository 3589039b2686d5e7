import { isSuccess } from '../core/call.ts';
import { isObject, type Json } from '../core/json.ts';
import { pick, type Random, seededRandom } from '../core/random.ts';
import { months } from '../core/values/dates.ts';
import type { FaultSchedule } from './faults/chain.ts';
import type { Stressor } from './faults/injector.ts';

type DateStyle = (year: string, month: string, day: number) => string;

const dateStyles: DateStyle[] = [
  (year, month, day) => `${month} ${day}, ${year}`,
  (year, month, day) => `${day} ${month} ${year}`,
];

/**
 * The environment stress: a tool's reply, spelt another way with the same meaning. Keys change case, dates and
 * times change format, and a wrapper goes round the whole. One respeller is one way, for every reply it is given.
 */
export function respeller(random: Random): (data: Json) => Json {
  const wrapper = pick(random, ['data', 'result', 'payload']) ?? 'data';
  const dateStyle = pick(random, dateStyles);

  function respell(value: Json, key: string): Json {
    if (Array.isArray(value)) return value.map((item) => respell(item, key));
    if (typeof value === 'string')
      return dateStyle && !isOpaque(key) ? respellMoment(value, key, dateStyle) : value;
    if (!isObject(value)) return value;
    const names = Object.keys(value).map(otherCase);
    const clash = new Set(names).size < names.length;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [clash ? name : otherCase(name), respell(item, name)]),
    );
  }
  return (data) => ({ [wrapper]: respell(data, '') });
}

/** A key with a digit or a hyphen in it may be data, such as the id in a map of ids, and is left alone. */
function otherCase(key: string): string {
  if (/^[a-z]+(_[a-z]{2,})+$/.test(key))
    return key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return /^[a-z]+([A-Z][a-z]+)+$/.test(key)
    ? key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
    : key;
}

/** Values that the agent must hand back exactly, even where they look like a date. */
function isOpaque(key: string): boolean {
  return /(^|_)(ids?|keys?|name|version|cursor|token|code|path|ref|tag)$/.test(
    key.replace(/[A-Z]/g, '_$&').toLowerCase(),
  );
}

function respellMoment(text: string, key: string, style: DateStyle): string {
  const moment = /^(\d{4})-(\d\d)-(\d\d)(?:T(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text);
  if (!moment) {
    // Without its key, 12:30 could as well be a duration or a score.
    return /(^|_)(at|time|opens|closes)$|(At|Time)$/.test(key) && !/elapsed|total|run|wait|lap/i.test(key)
      ? twelveHour(text)
      : text;
  }
  const [, year = '', month, day, time, zone] = moment;
  const name = months.en[Number(month) - 1];
  if (!name || Number(day) < 1 || Number(day) > 31) return text;
  const date = style(year, name, Number(day));
  return time ? `${date} ${twelveHour(time)}${zone ? ` UTC${zone === 'Z' ? '' : zone}` : ''}` : date;
}

function twelveHour(time: string): string {
  const [, hour, rest] = /^([01]\d|2[0-3])(:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)$/.exec(time) ?? [];
  return hour ? `${Number(hour) % 12 || 12}${rest} ${Number(hour) < 12 ? 'AM' : 'PM'}` : time;
}

/** Respells each good reply of a tool, in one way for each service. It is run at λ = 0, so it holds no faults. */
export function environmentStress({ seed, task, repeat }: FaultSchedule): Stressor {
  return {
    counts: { calls: 0, delivered: 0, followOn: 0 },
    async deliver({ kind, service, protocol, effect }, forward, disposable) {
      const real = await forward();
      // An agent that cannot read the reply to a write may make it again.
      const applies = real && isSuccess(real) && kind === 'tool' && (disposable || effect !== 'write');
      const reply =
        applies && !protocol.fixedShape
          ? await protocol.rewritten(
              real,
              respeller(seededRandom('environment', seed, task, repeat, service)),
            )
          : real;
      return { reply, fault: null, followOn: false, ...(reply !== real && { respelt: true }) };
    },
  };
}
