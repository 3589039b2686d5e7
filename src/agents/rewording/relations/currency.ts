import { moneySpellings } from '../../../core/values/money.ts';
import { decimalPoint } from '../prose/language.ts';
import { modifiesNoun, type Relation, respellOne } from './relation.ts';

/** `40 EUR` → `€40`. */
export const currency: Relation = {
  name: 'currency',
  weight: 0.05,
  rewrite: (draft) =>
    respellOne(draft, (value) => {
      if (value.type !== 'money' || value.currency === null) return [];
      const words = draft.language === 'en' && !modifiesNoun(value);
      return moneySpellings(value.value, value.currency, { point: decimalPoint(draft.language), words });
    }),
};
