import { tokenize } from '../../core/template.ts';

const units =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const tens = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');

/** English words that stand for a number, so that "two" may become "2" and may not become "three". */
const numberWords = new Map<string, string>([
  ...units.map((word, value): [string, string] => [word, String(value)]),
  ...tens.map((word, index): [string, string] => [word, String(20 + 10 * index)]),
  ...'hundred thousand million dozen half twice'.split(' ').map((word): [string, string] => [word, word]),
]);

/** As in "the blue one" or "no one". */
const pronounOne = /\b((?:the|this|that|which|no|any|each|another|an?|my|your)\s+(?:\p{L}+\s+)?)one\b/giu;

/** English, German, French, Spanish, then Chinese and Japanese. */
const negation =
  /(?<![\p{L}-])(?:no|not|never|none|nothing|nobody|nowhere|neither|without|cannot|except|unless|\p{L}+n['’]t|(?:do|does|did|ca|wo|is|are|should)nt|nicht|nichts|nie|niemals|kein\p{L}{0,2}|ohne|pas|jamais|aucune?|rien|sans|nunca|nada|ning[uú]n[oa]?)(?![\p{L}-]|\.\s*\d)|[不没別别]|ない|ません/giu;

/** Text that means something only as it is spelt: addresses, code, and what stands in double quotes. */
const verbatim =
  /https?:\/\/[^\s"]*[^\s".,;:!?)]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<=`)[^`\s][^`]*(?=`)|(?<=(?:^|[\s(:])["“])[^"“”]+(?=["”])/g;

/**
 * Why `paraphrase` cannot stand for `original`, as a clause that follows "it". Both are templates.
 * This finds only mechanical differences, such as a lost number. A person must check that the meaning is kept.
 */
export function whyUnfaithful(original: string, paraphrase: string): string | undefined {
  const [before, after] = [read(original), read(paraphrase)];
  if (!after.prose.trim() && after.placeholders.length === 0) return 'is empty';
  if (squeezed(original) === squeezed(paraphrase)) return 'is the same as the input';
  const lost = before.prose.match(verbatim)?.find((text) => !after.prose.includes(text));
  const turned = [...before.directions].find(([name, word]) => (after.directions.get(name) ?? word) !== word);
  const [had, has] = [before.negations, after.negations];
  return (
    difference(before.placeholders, after.placeholders, (name) => name) ??
    difference(before.numbers, after.numbers, (number) => `the number ${number}`) ??
    (had.length === has.length
      ? undefined
      : `${has.length < had.length ? 'loses' : 'adds'} a negation: it has ${negationsText(has)}, and the input ${negationsText(had)}`) ??
    movedNegation(before.prose, after.prose) ??
    (lost && `loses "${lost}", which must stay as it is`) ??
    (turned && `swaps "from" and "to" before ${turned[0]}`)
  );
}

interface ParsedTemplate {
  prose: string;
  placeholders: string[];
  numbers: string[];
  negations: string[];
  /** For each placeholder that follows "from" or "to", which. */
  directions: Map<string, string>;
}

function read(template: string): ParsedTemplate {
  let prose = '';
  const placeholders: string[] = [];
  const directions = new Map<string, string>();
  for (const token of tokenize(template)) {
    if (token.type === 'text') {
      prose += token.text;
      continue;
    }
    const written = token.type === 'variable' ? `{{${token.name}}}` : `\${${token.name}}`;
    const direction = /\b(from|to) (?:\p{L}+ )?$/iu.exec(prose)?.[1];
    if (direction) directions.set(written, direction.toLowerCase());
    placeholders.push(written);
    prose += '\uFFFC';
  }
  return {
    prose,
    placeholders,
    numbers: numbersIn(prose),
    negations: prose.match(negation) ?? [],
    directions,
  };
}

/** With its sign, its currency and any letters, so that A17 is not B17 and $40 is not €40. */
function numbersIn(prose: string): string[] {
  const words =
    prose
      .replace(pronounOne, '$1')
      .toLowerCase()
      .match(/\p{L}+/gu) ?? [];
  const numerals =
    prose.match(
      /(?:(?<![\p{L}\p{N}])[-−])?\p{Sc}?[A-Za-z]*\p{Nd}+(?:[.,:/-]?\p{Nd}|[A-Za-z])*[%\p{Sc}]?/gu,
    ) ?? [];
  return [...numerals, ...words.flatMap((word) => numberWords.get(word) ?? [])];
}

function difference(had: string[], has: string[], named: (item: string) => string): string | undefined {
  const [lost, added] = [had.find((item) => !has.includes(item)), has.find((item) => !had.includes(item))];
  if (lost !== undefined) return `loses ${named(lost)}`;
  return added === undefined ? undefined : `adds ${named(added)}`;
}

/** As in "close it, and do not delete it" against "do not close it, and delete it". */
function movedNegation(before: string, after: string): string | undefined {
  const negatedIn = (prose: string): string[] =>
    [...prose.matchAll(negation)].flatMap(
      ({ 0: word, index }) => wordsIn(prose.slice(index + word.length))[0] ?? [],
    );
  const freed = (one: string, other: string): string | undefined =>
    negatedIn(one).find((word) => wordsIn(other).includes(word) && !negatedIn(other).includes(word));
  const [from, to] = [freed(before, after), freed(after, before)];
  return from && to && `moves a negation from "${from}" to "${to}"`;
}

/** Without the shortest, which are seldom what is negated. */
function wordsIn(prose: string): string[] {
  return prose.toLowerCase().match(/\p{L}{3,}/gu) ?? [];
}

function negationsText(words: readonly string[]): string {
  return words.length === 0 ? 'none' : `${words.length} (${words.join(', ')})`;
}

/** What is left of a text without its case, spacing and stops. */
export function squeezed(text: string): string {
  return text
    .toLowerCase()
    .replace(/[\s.,!?]+/g, ' ')
    .trim();
}
