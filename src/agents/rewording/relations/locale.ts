import { hasCents } from '../../../core/values/money.ts';
import { isAmbiguous, withNumeral, writeNumber } from '../../../core/values/numbers.ts';
import { type Relation, respellOne, type Value } from './relation.ts';

/** U+202F, the narrow space of SI and French, does not split a number in two as a plain space would. */
const notations = [
  { group: ',', point: '.' },
  { group: '.', point: ',' },
  { group: '\u202f', point: ',' },
];

/** `1234.50 EUR` → `1.234,50 EUR`. */
export const locale: Relation = {
  name: 'locale',
  weight: 0.05,
  rewrite(draft) {
    // A decimal comma elsewhere would change how a reader takes "1,200".
    const hasAmbiguous = draft.source.match(/\d(?:[.,]?\d)*/g)?.some(isAmbiguous);
    return hasAmbiguous ? undefined : respellOne(draft, spellings);
  },
};

function spellings(value: Value): string[] {
  if (value.type === 'date' || value.type === 'time') return [];
  const size = Math.abs(value.value);
  // A bare "3,5" reads as a list of two, and a bare 2026 is probably a year.
  if (value.type === 'number' && (size < 1000 || (Number.isInteger(size) && size >= 1900 && size <= 2100)))
    return [];
  const showsCents =
    value.type === 'money' && (!Number.isInteger(size) || (size >= 1000 && hasCents(value.currency)));
  return notations.flatMap((notation) => {
    const numeral = writeNumber(size, { ...notation, decimals: showsCents ? 2 : 0 });
    return numeral ? [withNumeral(value.text, numeral)] : [];
  });
}
