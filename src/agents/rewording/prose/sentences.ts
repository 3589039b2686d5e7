export interface Sentence {
  index: number;
  text: string;
}

/** Stretches that end at a full stop or with their line. Abbreviations are marks by now, so they end nothing. */
export function sentencesOf(text: string): Sentence[] {
  return [...text.matchAll(/\S(?:[^.!?\r\n]|[.!?](?=\S))*[.!?]?/g)].map(({ 0: found, index }) => ({
    index,
    text: found,
  }));
}

/** Each two sentences that follow each other on one line, and the sentence after them. */
export function neighboursIn(text: string): [Sentence, Sentence, Sentence | undefined][] {
  const sentences = sentencesOf(text);
  return sentences.flatMap((first, position) => {
    const second = sentences[position + 1];
    const end = first.index + first.text.length;
    return second?.index === end + 1 && text[end] === ' ' ? [[first, second, sentences[position + 2]]] : [];
  });
}

/** Words that open a clause, whose reach would change if its sentence were joined to another or cut in two. */
export const subordinating =
  /\b(?:if|when|whenever|unless|until|while|once|because|since|although|though|whether|that|which|who|so|or|either|otherwise|case|provided|suppose|assuming|thinks?|believes?|said|says?|know|told|tell|mention|claim|hope|only|not|no|never|cannot)\b|n['’]t\b|:\s|[;()]/i;
