export type Language = 'en' | 'de' | 'fr' | 'es' | 'ja';

/** Frequent words that each belong to one language and not to its neighbours. */
const languageWords = [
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
  return languageWords.some(([name, list]) => name === language && list.has(word));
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
  const scores = languageWords.map(([name, list]) => ({ name, hits: count((word) => list.has(word)) }));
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

export function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

/**
 * Everyday words of requests that stay recognisable with one slip of the fingers. Words that carry logic or
 * order (when, before, because) are not here: other relations look for them.
 */
export const typoSafeWords = words(`
  about account address afternoon amount answer anything appointment approve arrange arrived available balance
  booking bought calculate calendar cancel capital change charged cheapest check compare confirm contact could
  create current customer damaged delete delivered delivery describe details different document download
  everything exchange explain failing finish flight flights forward help immediately implement information
  insurance invite invoice meeting morning need order ordered package passenger payment people please possible
  prefer prepare problem process product provide purchase purchased question really received recent recommend
  refund remind remove replace report request reschedule reservation reserve restaurant return review schedule
  send shipping should something submit subscription suggest support thank thanks ticket transfer travel
  upcoming update upgrade want weather what where with would write
`);

/** Common in other languages too, so no evidence that a text is English. */
const sharedWords = words(`
  a all also am an are as at be by call card come date do for go had has have he her i in information is it item
  just list look mail me meeting message my name of on option or order package pay plan possible question report
  reservation run service so start stop take team test ticket to total transfer update upgrade use want was we will
`);

/**
 * The only English words that built-in relations respell. A word that is not here may be a name or an
 * identifier, even in lower case.
 */
const englishWords = new Set([
  ...typoSafeWords,
  ...sharedWords,
  ...words(`
    again already another because before between following however when which
    add after agent and any apply ask asks back bag bags been book booked bring broken build business but buy can
    capital cheap choose class close compute convert cost current day days dear did does each economy email every
    fails failing find finish fix fly from get gift give good hello here hey hi his hotel how i'd i'll i'm i've if
    implement into it's its keep kindly know last late let like long make many more most move much must new next now
    only open other our out over paid pass passes people price put read room same seat see set she ship shipped show
    some soon sorry still sum sure table tell tests than that the their them then there these they this those time
    today tomorrow trip try until up using very weighs were what's while who why work write wrong yesterday you
    you're your
  `),
]);
