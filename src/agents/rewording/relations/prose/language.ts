import { englishWords, sharedWords, words } from './vocabulary.ts';

export type Language = 'en' | 'de' | 'fr' | 'es' | 'ja';

/** Frequent words that each belong to one language and not to its neighbours. */
const telltales = [
  [
    'de',
    words('bitte ich und nicht ist das der für eine einen mein meine meinen mit wir wurde habe möchte vom'),
  ],
  [
    'fr',
    words("veuillez vous nous une pour avec est j'ai merci bonjour voudrais commande dans mon plaît quel"),
  ],
  [
    'es',
    words('hola gracias quiero necesito quisiera usted puedes puede cuál cuánto reembolsa los las el y'),
  ],
] as const;

/** Frequent words of those and other languages in the Latin alphabet, which count against English. */
const foreignWords = words(`
  le la les et du des de un je die den ein zu sie bei auf que por para con una uma não meu il di che della
  het een ik mijn wat niet och att jag og jeg ikke nie jest się bir ve yang dan saya
`);

/** English for certain, though each of their words is not. */
const englishPairs =
  /\b(?:(?:I|we) (?:want|am|have|will)|want to|my (?:name|order|card)|(?:is|to|for) my)\b/gi;

/** The words that may lose their capital at the start of a sentence. German "Sie" may not. */
export function isCommonWord(word: string, language: Language | null): boolean {
  if (language === 'en') return englishWords.has(word.replace('’', "'"));
  return telltales.some(([name, list]) => name === language && list.has(word));
}

/** The language of the prose in `text`, or null when it is mixed or there is too little to tell. */
export function languageOf(text: string): Language | null {
  // Paths, addresses and identifiers are made of English words in any language.
  const prose = text
    .replaceAll('’', "'")
    .replace(/[!-~]+/g, (token) => (/\w[_/@.\\-]\w/.test(token) ? ' ' : token));
  const all = prose.match(/[\p{L}']+/gu) ?? [];
  const kana = prose.match(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu)?.length ?? 0;
  if (kana > all.filter((word) => /^[a-z']+$/i.test(word)).length) return 'ja';

  const lower = all.map((word) => word.toLowerCase());
  const count = (holds: (word: string) => boolean): number => lower.filter(holds).length;
  const english =
    count((word) => englishWords.has(word) && !sharedWords.has(word)) +
    (prose.match(englishPairs)?.length ?? 0);
  const scores = telltales.map(([name, list]) => ({ name, hits: count((word) => list.has(word)) }));
  const told = scores.reduce((sum, { hits }) => sum + hits, 0);
  // Names are capitalised and may come from any language, so they count for none.
  const uncapitalised = all.filter((word) => !/^\p{Lu}/u.test(word));
  const foreign = uncapitalised.filter((word) => foreignWords.has(word) || /[^a-z']/i.test(word)).length;
  const familiar = count((word) => englishWords.has(word));
  if (english > 4 * (told + foreign) && 3 * familiar >= uncapitalised.length) return 'en';
  return scores.find(({ hits }) => hits >= 2 && hits > 2 * (told - hits + english))?.name ?? null;
}

/** The decimal separator that readers of a language expect. */
export function decimalPoint(language: Language | null): string {
  return language === 'de' || language === 'fr' || language === 'es' ? ',' : '.';
}
