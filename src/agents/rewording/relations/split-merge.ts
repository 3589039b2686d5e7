import { pick } from '../../../core/random.ts';
import { neighboursIn, type Sentence, sentencesOf, subordinating } from '../prose/sentences.ts';
import { type Draft, type Relation, spliced } from './relation.ts';

interface Edit {
  index: number;
  length: number;
  replacement: string;
}

const opensClause = /^(?:I|[Yy]ou|[Ww]e|[Mm]y|[Yy]our|[Pp]lease)(?:'[a-z]+)? [a-z]/;
/** With no comma, "and I" may only be the end of "my wife and I". */
const joint =
  /(?:, and (?=(?:I|we|you|please) [a-z])| and (?=you (?:want|need|are|have|prefer) |please ))(\w)/;
const longest = 200;

/** `I lost my card. I need a new one.` ↔ `I lost my card, and I need a new one.` */
export const splitMerge: Relation = {
  name: 'split-merge',
  weight: 0.1,
  rewrite(draft) {
    if (draft.language !== 'en') return undefined;
    const edit = pick(draft.random, [...splits(draft), ...merges(draft)]);
    return edit && spliced(draft.text, edit.index, edit.length, edit.replacement);
  },
};

/** A statement or request with no condition, negation or reported speech that could reach across a joint. */
function isSimple({ text }: Sentence, draft: Draft): boolean {
  return (
    text.length <= longest &&
    opensClause.test(text) &&
    text.endsWith('.') &&
    !subordinating.test(draft.reveal(text))
  );
}

function splits(draft: Draft): Edit[] {
  return sentencesOf(draft.text).flatMap((sentence) => {
    const found = isSimple(sentence, draft) ? joint.exec(sentence.text) : null;
    // An earlier comma may have begun a list: "Ann, Bob, and I are going".
    if (!found?.[1] || sentence.text.slice(0, found.index).includes(',')) return [];
    return [
      {
        index: sentence.index + found.index,
        length: found[0].length,
        replacement: `. ${found[1].toUpperCase()}`,
      },
    ];
  });
}

function merges(draft: Draft): Edit[] {
  return neighboursIn(draft.text).flatMap(([first, second]) => {
    if (!isSimple(first, draft) || !isSimple(second, draft)) return [];
    const initial = /^I\b/.test(second.text) ? 'I' : second.text.charAt(0).toLowerCase();
    const alike = /^please/i.test(first.text) === /^please/i.test(second.text);
    const link = alike && !/,| and /.test(first.text + second.text) ? ', and' : ';';
    return [
      { index: second.index - '. '.length, length: '. '.length + 1, replacement: `${link} ${initial}` },
    ];
  });
}
