import { pick } from '../../../core/random.ts';
import { dateSpellings, daysBetween, readDay } from '../../../core/values/dates.ts';
import type { Relation } from './relation.ts';
import { introduced } from './relation.ts';

const furthest = 30;

/** A text that speaks of the present has its own idea of the date, or would gain a fact by being told ours. */
const speaksOfNow =
  /\b(?:today|tonight|tomorrow|yesterday|now|ago|currently|as of|current (?:date|time|day|year)|(?:it is|it's|date is) (?:\d|\w+day|[a-z]+ \d)|(?:this|next|last|coming) (?:\w+day|week\w*|month|year|morning|afternoon|evening|night)|in \S+ (?:days?|weeks?)|(?:what|which) (?:day|date|year|month))/i;
const preposition =
  /(?<!\b(?:based|depends?|depending|report|reports|data|notes?|later|early|up)) (on|by|until|for) $/i;
const endsPhrase = /^(?:[.,;!?)]|\s*$|\r?\n| (?:at|and|but|for|from|to|in|with)\b)/i;

/** `on 2026-05-02` → `Today is May 4, 2026. … 2 days ago`. */
export const relativeDate: Relation = {
  name: 'relative-date',
  weight: 0.1,
  rewrite(draft) {
    // The date as the clock writes it, in its own offset: the machine's time zone plays no part.
    const today = draft.clock === null ? undefined : readDay(draft.clock.slice(0, 10));
    if (!today || draft.language !== 'en' || speaksOfNow.test(draft.reveal(draft.text))) return undefined;

    const candidates = draft.values.flatMap((value) => {
      const day = value.type === 'date' ? readDay(value.value) : undefined;
      const word = preposition.exec(value.before)?.[1]?.toLowerCase();
      if (!day?.year || !word || !endsPhrase.test(value.after)) return [];
      const days = daysBetween(today, day);
      return readsWell(days, word, draft.reveal(value.before)) ? [{ value, days, word }] : [];
    });
    const chosen = pick(draft.random, candidates);
    if (!chosen) return undefined;

    const at = draft.text.indexOf(chosen.value.mark);
    const respelt = draft.respell(chosen.value, relative(chosen.days));
    const text = chosen.word === 'on' ? respelt.slice(0, at - 'on '.length) + respelt.slice(at) : respelt;
    return introduced(text, `Today is ${pick(draft.random, dateSpellings(today, 'en'))}.`, draft);
  },
};

/** Not "a room for 5 days from today", which is a stay, nor "a table for 4 5 days from today". */
function readsWell(days: number, word: string, before: string): boolean {
  if (Math.abs(days) <= 2) return word === 'on' || days >= -1;
  if (Math.abs(days) > furthest || word === 'for') return false;
  return word === 'on' ? !/(?:\d|\b(?:night|day|week)s?|\bfor \w+) on $/i.test(before) : days > 0;
}

function relative(days: number): string {
  const near = ['the day before yesterday', 'yesterday', 'today', 'tomorrow', 'the day after tomorrow'][
    days + 2
  ];
  return near ?? (days < 0 ? `${-days} days ago` : `${days} days from today`);
}
