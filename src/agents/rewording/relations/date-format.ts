import { dateSpellings, readDay } from '../../../core/values/dates.ts';
import { type Relation, respellOne } from './relation.ts';

/** `2026-05-02` → `May 2, 2026`. */
export const dateFormat: Relation = {
  name: 'date-format',
  weight: 0.05,
  rewrite: (draft) =>
    respellOne(draft, (value) => {
      const day = value.type === 'date' && readDay(value.value);
      return day ? dateSpellings(day, draft.language) : [];
    }),
};
