import { type Marks, markPattern } from './marks.ts';

const anyOf = (...sources: string[]): string =>
  String.raw`(?<![\p{L}\p{N}_-])(?:${sources.join('|')})(?![\p{L}\p{N}_-])`;

/** A task about wording itself: any of the text may be the thing to work on. */
const aboutWording = new RegExp(
  anyOf(
    'translate|proofread|transcribe|extract|spell|spelling|grammar|typos?|anagrams?|palindromes?|verbatim',
    'capitali[sz]e|upper ?case|lower ?case|word for word|exactly as|as written|same format|repeat (?:after|back|this)',
    String.raw`(?:how many|count|number of|reverse|sort) (?:\S{1,20} ){0,3}(?:words|letters|characters|vowels|sentences)`,
    String.raw`define|definition|synonyms?|antonyms?|rhymes?|meaning of|what does \S{1,30} mean`,
    'übersetzen?|traduis(?:ez)?|traduire|traduce|traduzca',
  ),
  'iu',
);
const aboutItself = /\bthis (?:sentence|question|prompt)\b|\b(?:in|of) this message\b/i;

/** "Post the following:" hands over text to be used as it is. */
const handsOver = new RegExp(
  `${anyOf(
    '(?<!do the )following|this|these|below|text|message|note|comment|subject|title|body|contents?|lines?',
    'reply|say|saying|says|write|send|post|repeat|print|output|summari[sz]e|classify|rewrite|folgende[nrs]?|suivante?',
  )}[^.!?:\\n]{0,40}:(?=\\s)`,
  'iu',
);

/** A dictated message may run over several sentences. */
const dictated = new RegExp(
  `(${anyOf('saying|that (?:says|reads)|with the (?:text|message|note|comment)')} )([^\\n]+)`,
  'giu',
);

const restOfSentence = String.raw`(?:[^.!?\n]|[.!?](?=\S))+`;

/** After one of these, the rest of the sentence may be a literal, unless a quotation or variable is all of it. */
const literalFollows = new RegExp(
  `(${anyOf(
    'say|says|reads|called|named|titled|entitled|label+ed|tagged|print|prints|echo|type|rename|output|write(?! an? )',
    'contain(?:s|ing)?|match(?:es|ing)?|mention(?:s|ing)?(?! that)|(?:search|grep|look) for',
    '(?:reply|respond|answer|starts?|ends?|begins?)(?: only| just)? (?:with|exactly)',
    '(?:the|with) (?:words?|phrase|text|string|subject|title|note|comment|message|reason)',
    String.raw`(?:title|subject|(?<!my )name|status|description|password|text|label|note|value) (?:\S{1,30} ){0,4}?(?:to|is|as)`,
  )} )(${markPattern}(?=,| (?:and|to|in|on|for|with|from) )|${restOfSentence})`,
  'giu',
);

/** Shell and SQL written straight into a sentence. Case matters: "Git is slow" is prose. */
const command = new RegExp(
  `${anyOf(
    'git|npm|npx|pip|cargo|docker|kubectl|curl|sudo|grep|sed|awk|ls|rm|mkdir|python3?|pytest|(?<=[Rr]un )(?:make|go|node|yarn)',
    'SELECT|INSERT INTO|DELETE FROM|CREATE TABLE|UPDATE(?= \\S{1,60} SET)|select(?= \\S{1,60} from)',
  )} ${restOfSentence}`,
  'gu',
);

/** Hides unquoted text that the agent is meant to use as it stands. */
export function hideMaterial(text: string, marks: Marks): string {
  if (aboutItself.test(text)) return marks.hide(text);
  const hideLiteral = (_: string, cue: string, literal: string): string => cue + marks.hide(literal);
  return hideHandedOver(hideAroundWording(text, marks), marks)
    .replace(command, (found) => marks.hide(found))
    .replace(dictated, hideLiteral)
    .replace(literalFollows, hideLiteral);
}

/** Leaves only the words that open the request, and those only if nothing comes before them. */
function hideAroundWording(text: string, marks: Marks): string {
  const cue = aboutWording.exec(text) ?? /翻訳|校正/.exec(text);
  if (!cue) return text;
  if (/[.!?:\n。]/.test(text.slice(0, cue.index)) || cue.index > 20) return marks.hide(text);
  return text.slice(0, cue.index) + marks.hide(text.slice(cue.index));
}

function hideHandedOver(text: string, marks: Marks): string {
  const cue = handsOver.exec(text);
  const end = cue ? cue.index + cue[0].length + 1 : text.length;
  return text.slice(0, end) + marks.hide(text.slice(end));
}
