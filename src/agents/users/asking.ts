import { escapeRegExp } from '../../core/text.ts';
import type { Fact } from './script.ts';

// Reads a reply for what it asks of the user. A question mark counts in any language; the phrases are English.

/** Wants an answer, with or without a question mark. */
const request = new RegExp(
  [
    String.raw`\b(please|kindly|(could|can|would|will|if) you( could| can)?)( \w+)? (provide|give|tell|share|send|specify|confirm|enter|supply|clarify|state|reply with)\b`,
    String.raw`\b(tell|give|send) me\b|\blet me know\b(?! if| whether| when| should)`,
    String.raw`\b(I|we)(['’](ll|d))?( \w+){0,2} (need|require)\b`,
    String.raw`\b(is|are)( still)? (missing|required|needed)\b|\b(cannot|can['’]t|unable)\b.*\bwithout\b`,
  ].join('|'),
  'i',
);
const question = /[?？؟]["'”’*_)\s]*$/;
/** A closing phrase, such as "anything else?", which asks for no information. */
const farewell =
  /\b(anything|something) (else|more|further)\b|\bany (other|more|further)\b|\b(what|how) else\b|\bhow (can|may) I (help|assist)\b|\bneed anything\b/i;
/** Asks for a piece of information, as against a yes or no. */
const openQuestion = /^\W*(what|which|when|where|who|how)\b|\bdo you (have|know)\b/i;
const listItem = /^([-*•]|\d+[.)])\s/;

/** The sentences that ask for something. One that opens a list takes the list with it. */
export function questionsIn(reply: string): string[] {
  const sentences: string[] = [];
  let inList = false;
  for (const line of reply.split('\n').map((each) => each.trim())) {
    if (inList && listItem.test(line) && !question.test(line)) sentences.push(`${sentences.pop()} ${line}`);
    else if (line) {
      sentences.push(...line.split(/(?<=[.!?؟])\s+|(?<=[。！？])/));
      inList = /[:?][*_]*$/.test(line);
    }
  }
  const asks = (sentence: string): boolean =>
    question.test(sentence) || /\?[*_]* ([-*•]|\d+[.)])\s/.test(sentence) || request.test(sentence);
  return sentences.filter(asks).flatMap((sentence) => {
    if (!farewell.test(sentence)) return sentence;
    const [opening = ''] = sentence.split(/,? and (?=is|are|do|can)|;/);
    return wantsInformation(opening) && !farewell.test(opening) ? opening : [];
  });
}

/** Whether a question wants to be told something. "Shall I send a receipt?" does not. */
export function wantsInformation(sentence: string): boolean {
  return request.test(sentence) || openQuestion.test(sentence);
}

/** What a question asks about. "Would you like a receipt for this order?" does not ask for the order. */
function subjectOf(sentence: string): string {
  return wantsInformation(sentence)
    ? sentence
    : sentence.replace(/\b(for|of|about|on|with|to) (this|that|the|your) \w+/gi, '');
}

/** Whether the text has the word or phrase, in any case, whole or in the plural. */
export function mentions(text: string, phrase: string): boolean {
  const source = phrase.trim().split(/\s+/).map(escapeRegExp).join('\\s+');
  // Scripts with no spaces have no edges to their words.
  const letter = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}]`;
  return new RegExp(`(?<!${letter})${source}(e?s)?(?!${letter})`, 'iu').test(text);
}

/** These would match a question about any fact. */
const vague = new Set(['id', 'number', 'no', 'of', 'the', 'code']);

/** The words of a fact's name: `order` for `orderNumber`. */
export function cuesIn(name: string): string[] {
  const words = name.split(/[\s_-]+|(?<=\p{Ll})(?=\p{Lu})/u).filter(Boolean);
  const telling = words.filter((word) => !vague.has(word.toLowerCase()));
  return telling.length > 0 ? telling : words;
}

/** An agent that has lost a fact is told it again, but not for ever. */
const mostTimes = 2;

/** The facts that a reply asks for. `told` counts, by name, how often each has been given. */
export function factsAskedFor(
  reply: string,
  facts: readonly Fact[],
  told: ReadonlyMap<string, number>,
): Fact[] {
  const questions = questionsIn(reply);
  const about = (text: string, { cues }: Fact): boolean => cues.some((cue) => mentions(text, cue));
  const timesTold = ({ name }: Fact): number => told.get(name) ?? 0;
  const isLost = (fact: Fact): boolean =>
    timesTold(fact) < mostTimes && !fact.values.some((value) => mentions(reply, value));

  const named = facts.filter((fact) => questions.some((question) => about(subjectOf(question), fact)));
  if (named.length > 0) {
    return named.filter(
      (fact) =>
        timesTold(fact) === 0 ||
        (isLost(fact) && questions.some((question) => wantsInformation(question) && about(question, fact))),
    );
  }
  // "I have no order to go by. Which one is it?"
  return questions.some(wantsInformation)
    ? facts.filter((fact) => timesTold(fact) === 0 && about(reply, fact))
    : [];
}
