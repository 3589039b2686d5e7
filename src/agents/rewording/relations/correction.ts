import { pick } from '../../../core/random.ts';
import {
  dateSpellings,
  hourOf,
  isoDate,
  readDay,
  timeSpellings,
  withHour,
} from '../../../core/values/dates.ts';
import { withNumeral } from '../../../core/values/numbers.ts';
import { modifiesNoun, type Relation, respellOne, type Value } from './relation.ts';

const apologies = ['sorry, I mean', 'sorry, that should be', 'no, sorry, I meant', 'correction:'];
const offsets = [-3, -2, -1, 1, 2, 3];

/** `$40` → `$43 (sorry, I mean $40)`. */
export const correction: Relation = {
  name: 'correction',
  weight: 0.1,
  rewrite(draft) {
    if (draft.language !== 'en') return undefined;
    const apology = pick(draft.random, apologies);
    return respellOne(draft, (value) =>
      modifiesNoun(value) || /\([^)]*$/.test(value.before)
        ? []
        : offsets
            .flatMap((offset) => mistaken(value, offset) ?? [])
            .map((wrong) => `${wrong} (${apology} ${value.text})`),
    );
  },
};

/** A nearby value, written as the true one is. A bare number is left out: its neighbour may be someone's id. */
function mistaken(value: Value, offset: number): string | undefined {
  if (value.type === 'number') return undefined;
  if (value.type === 'date') {
    const day = readDay(value.value);
    const wrong = day && { ...day, day: day.day + offset };
    if (!day || !wrong || wrong.day < 1 || !readDay(isoDate(wrong))) return undefined;
    return inStyleOf(value.text, dateSpellings(day, 'en'), dateSpellings(wrong, 'en'));
  }
  if (value.type === 'time') {
    const hour = hourOf(value.value) + offset;
    if (hour < 1 || hour > 23) return undefined;
    const wrong = withHour(value.value, hour);
    return /m/i.test(value.text)
      ? inStyleOf(value.text, timeSpellings(value.value), timeSpellings(wrong))
      : wrong;
  }
  // Only the whole part of a plain numeral changes, and never to or from 1, which would need another plural.
  const [, whole, fraction = ''] = /^[^\d-]*(\d+)([.,]\d\d?)?\D*$/.exec(value.text) ?? [];
  const wrong = Number(whole) + offset * 10 ** Math.max(0, (whole ?? '').length - 2);
  return wrong > 1 && value.value !== 1 ? withNumeral(value.text, wrong + fraction) : undefined;
}

function inStyleOf(text: string, spellings: string[], others: string[]): string | undefined {
  return others[Math.max(0, spellings.indexOf(text))];
}
