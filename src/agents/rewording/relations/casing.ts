import { pick } from '../../../core/random.ts';
import { isCommonWord } from '../prose/language.ts';
import { sentencesOf } from '../prose/sentences.ts';
import { type Draft, type Relation, spliced } from './relation.ts';

/** `Please refund it.` → `please refund it.` or `PLEASE REFUND IT.` */
export const casing: Relation = {
  name: 'casing',
  weight: 0.05,
  rewrite(draft) {
    // A word that is not in the source came from another relation, so it is no name.
    const sourceWords = new Set(wordsOf(draft.source));
    const isSafe = (word: string): boolean =>
      isCommonWord(word.toLowerCase(), draft.language) || !sourceWords.has(word);
    const changes = sentencesOf(draft.text).flatMap(({ index, text }) =>
      [text.toLowerCase(), ...(canShout(text, draft) ? [text.toUpperCase()] : [])]
        .filter((cased) => cased !== text && wordsChanged(text, cased).every(isSafe))
        .map((cased) => ({ index, length: text.length, cased })),
    );
    const change = pick(draft.random, changes);
    return change && spliced(draft.text, change.index, change.length, change.cased);
  },
};

/** Among capitals, a code such as SEA would pass for a word, and a protected word in lower case would stand out. */
function canShout(sentence: string, draft: Draft): boolean {
  const hasCodeOrLetter = /\b[A-Z]{2,}\b|\b[ai]\b(?! [a-z]{3}|')/.test(draft.reveal(sentence));
  const hasQuietWord = /(?:^| )[A-Za-z][a-z'’]+(?: |[.,!?]*$)/.test(draft.reveal(sentence.toUpperCase()));
  return draft.language === 'en' && !hasCodeOrLetter && !hasQuietWord;
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{Ll}\p{Lu}'’]+/gu) ?? [];
}

function wordsChanged(text: string, cased: string): string[] {
  const after = wordsOf(cased);
  return wordsOf(text).filter((word, index) => word !== after[index]);
}
