import { pick } from '../../../core/random.ts';
import { typoSafeWords, words } from '../prose/language.ts';
import { type Relation, spliced } from './relation.ts';

/** Slips that spell another word or a name. A test holds the rest against a dictionary. */
const misleading = words(`
  boking booing canel cerate chage chared crate crete fight fights filing froward meting pease rally
  relace repot scedule sipping sned tanks thans wether
`);

/** `refund` → `refnud`. */
export const typo: Relation = {
  name: 'typo',
  weight: 0.05,
  rewrite({ text, language, random }) {
    if (language !== 'en') return undefined;
    const found = [...text.matchAll(/(?<![\p{L}'’])\p{L}+(?![\p{L}'’])/gu)];
    const word = pick(
      random,
      found.filter((match) => typoSafeWords.has(match[0].toLowerCase()) && !mayBeLiteral(text, match)),
    );
    const slip = word && pick(random, slipsOf(word[0]));
    return word && slip ? spliced(text, word.index, word[0].length, slip) : undefined;
  },
};

/** "Mark it as delivered" and "move it to support" may name a value that has to be spelt so. */
function mayBeLiteral(text: string, { 0: word, index }: RegExpExecArray): boolean {
  const before = text.slice(Math.max(0, index - 6), index);
  const endsClause = /^[.,;!?\r\n]?$/.test(text.charAt(index + word.length));
  return /\bas $/i.test(before) || (endsClause && /\b(?:to|is|into) $|: $/i.test(before));
}

/** Two letters swapped, or one doubled or dropped. The first letter stays, and a short word loses none. */
export function slipsOf(word: string): string[] {
  const slips = [...word].flatMap((letter, index) => {
    if (index === 0 || index === word.length - 1) return [];
    return [
      spliced(word, index, 2, word.charAt(index + 1) + letter),
      spliced(word, index, 0, letter),
      ...(word.length > 5 ? [spliced(word, index, 1, '')] : []),
    ];
  });
  return slips.filter((slip) => slip !== word && !misleading.has(slip.toLowerCase()));
}
