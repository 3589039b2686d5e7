import { conversions } from '../../../core/values/quantities.ts';
import { decimalPoint } from '../prose/language.ts';
import { modifiesNoun, type Relation, respellOne } from './relation.ts';

/** An answer to these takes its unit from the question, so another unit would change what is right. */
const asksForFigure =
  /\b(?:how (?:much|many|long|far|heavy|tall|wide|fast)|what(?:'s| is| are)|convert|calculate|compute|wie|combien)\b|cuánt|何/i;

/** `5 kg` → `5000 g`. */
export const unit: Relation = {
  name: 'unit',
  weight: 0.05,
  rewrite(draft) {
    if (asksForFigure.test(draft.source)) return undefined;
    const style = { point: decimalPoint(draft.language), words: draft.language === 'en' };
    return respellOne(draft, (value) =>
      // "5m" is as often minutes as metres.
      value.type === 'quantity' && !modifiesNoun(value) && !/\dm$/.test(value.text)
        ? conversions(value.value, value.unit, style)
        : [],
    );
  },
};
