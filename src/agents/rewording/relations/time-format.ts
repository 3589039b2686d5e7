import { timeSpellings } from '../../../core/values/dates.ts';
import { type Relation, respellOne } from './relation.ts';

/** `14:30` → `2:30 pm`. */
export const timeFormat: Relation = {
  name: 'time-format',
  weight: 0.05,
  rewrite: (draft) =>
    respellOne(draft, (value) =>
      value.type === 'time' && draft.language === 'en' ? timeSpellings(value.value) : [],
    ),
};
