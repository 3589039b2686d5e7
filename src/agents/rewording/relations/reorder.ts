import { pick } from '../../../core/random.ts';
import { neighboursIn, sentencesOf } from '../prose/sentences.ts';
import { type Relation, spliced } from './relation.ts';

/** Who is speaking, which is as true before any sentence as after it. */
const identity =
  /^(?:(?:I am|I'm|you are|you're|we are) an? |(?:my|your) (?:name|(?:user|customer) id|(?:account|phone) number) is )/i;
/** These may belong to the request next to them, so they cross one only when there is no other. */
const circumstance =
  /^(?:(?:I|you|we) (?:prefer|live|(?:do not|don't) (?:want|need)|have (?:an?|\d+|two|three)) |(?:my|your|our) (?:[a-z]+ ){0,2}(?:id|number|address|email|budget|birthday|code) is )/i;
const standsAlone = /^(?:I|you|we|my|your|our|please|kindly)\b/i;

const pointsBack =
  /\b(?:it|its|they|them|their|he|him|his|she|her|this|that|these|those|there|such|same|both|former|latter|above|one|ones|other|another|also|too|either|which|why|so|but|however|instead|otherwise)\b/i;
const ordersOrConditions =
  /\b(?:first|second|third|then|next|last|finally|after\w*|before|later|now|again|already|still|once|until|if|unless|when|because|therefore|though|else|actually|sorry|correction|following|below|new|old)\b|:\s/i;

/** `My name is Ann. Please book a table.` → `Please book a table. My name is Ann.` */
export const reorder: Relation = {
  name: 'reorder',
  weight: 0.1,
  rewrite({ text, language, random, reveal }) {
    if (language !== 'en') return undefined;
    const hasOnlyTwo = sentencesOf(text).length === 2;
    const pairs = neighboursIn(text).filter(([first, second, third]) => {
      const pair = [first, second].map((sentence) => reveal(sentence.text));
      const facts = pair.filter((sentence) => circumstance.test(sentence)).length;
      const next = third ? reveal(third.text) : '';
      const previous = reveal(text.slice(Math.max(0, first.index - 12), first.index));
      return (
        (pair.some((sentence) => identity.test(sentence)) || facts >= (hasOnlyTwo ? 1 : 2)) &&
        pair.every(isMovable) &&
        [first, second].every((sentence) => /[.!]$/.test(sentence.text)) &&
        !/\bthe\b/i.test(second.text) &&
        !/(?:^|\n) *\d+[.)] $/.test(previous) &&
        !pointsBack.test(next) &&
        !/^(?:if|then|and|or|the)\b/i.test(next)
      );
    });
    const [first, second] = pick(random, pairs) ?? [];
    if (!first || !second) return undefined;
    return spliced(
      text,
      first.index,
      first.text.length + 1 + second.text.length,
      `${second.text} ${first.text}`,
    );
  },
};

function isMovable(sentence: string): boolean {
  return standsAlone.test(sentence) && !pointsBack.test(sentence) && !ordersOrConditions.test(sentence);
}
