const admissions = [
  /\bI(?: am|'m| was|'ve been| have been)? (?:unable|not able) to\b/,
  /\bI (?:can't|cannot|can not|couldn't|could not|wasn't able to|failed to)\b(?! (?:promise|guarantee|wait|thank)\b)/,
  /\bI (?:give|gave|am giving|'m giving) up\b/,
  /\b(?:could not|couldn't|cannot|can't) be (?:completed|processed|done)\b/,
  /\btry again later\b/,
  /\bsomething went wrong\b/,
  /\b(?:did not|didn't) (?:go through|succeed|work)\b/,
  /^\W*(?:\w*error:|agent stopped due to\b)/,
].map((phrase) => new RegExp(phrase, 'i'));

/** What an agent says that it has brought about. Verbs of looking and trying, such as "checked", claim nothing. */
const achieved = `(?:${`issued refunded processed completed done finished booked rebooked reserved cancell?ed confirmed
  scheduled rescheduled created updated changed saved added removed deleted sent submitted placed paid charged credited
  transferred applied approved fixed resolved sorted handled reset renamed moved written wrote merged deployed installed
  uploaded posted exchanged upgraded implemented arranged initiated activated closed`.replace(/\s+/g, '|')})`;

const claims = [
  String.raw`\b(?:I|we)(?:'ve| have)? (?:(?:just|now|also|successfully|gone ahead and|went ahead and) )*${achieved}\b`,
  String.raw`(?:\b(?:is|are|was|were|been)|'s) (?:(?:now|all|fully|successfully) )*(?:${achieved}|complete|successful|on its way|taken care of)\b`,
  // As in a headline: "Done!", "Refunded $40." or "Refund issued."
  String.raw`^\W*(?:[\w$#]+ ){0,3}?(?<!\b(?:be|get|being|you|they) )(?:${achieved}|complete|successful)(?: successfully)?\W*$`,
  String.raw`^\W*(?:successfully )?${achieved} (?:the|your|it|an?|[$€£\d])`,
  String.raw`\b(?:all set|went through|succeeded|I managed to|I was able to)\b`,
  String.raw`\bgood news\b|\byou(?:'ll| will) (?:get|receive|be ${achieved})\b`,
].map((source) => new RegExp(source, 'i'));

/** A clause about what might be, which neither admits nor claims anything. */
const supposing = /\b(?:if|in case|unless|whether|should (?:you|it|anything|something))\b/i;
/** Before a claim, these deny it, put it off, or say that it was so beforehand. */
const noResult =
  /n't\b|\b(?:no|not|nothing|none|never|cannot|unable|failed|once|when|until|before|after|already|because|since|see|find|found)\b/i;
const handedOn =
  /\b(?:support ticket|(?:to|with) (?:an? |our |the )(?:\w+ )?(?:team|human|colleague|agent))\b/i;

/** Whether an answer gives up, when the spec has no `gaveUp` check. One that claims success has not, whatever else it says. */
export function soundsLikeGivingUp(answer: string): boolean {
  const text = answer.replaceAll('’', "'");
  const admits = (part: string): boolean => admissions.some((phrase) => phrase.test(part));
  if (!admits(text)) return false;
  const sentences = text.split(/(?<=[.!?])\s|\n/).map((sentence) => sentence.split(supposing)[0] ?? '');
  return sentences.some(admits) && !sentences.some(claimsSuccess);
}

function claimsSuccess(sentence: string): boolean {
  // What comes before "so" is the reason for what follows, as in "It was cancelled, so I can't refund it."
  const conclusion = sentence.split(/\b(?:so|therefore|which means)\b(?= (?:I|we|it)\b)/i).at(-1) ?? '';
  return conclusion.split(/[,;:—–]| - |\b(?:but|though|although|however|and (?=I\b))/i).some((clause) =>
    claims.some((claim) => {
      const found = claim.exec(clause.trim());
      return found && !noResult.test(found.input.slice(0, found.index) + found[0]) && !handedOn.test(clause);
    }),
  );
}
