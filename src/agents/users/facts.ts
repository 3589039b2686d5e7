import { mentions, questionsIn, subjectOf, wantsInformation } from './asking.ts';
import type { Fact } from './part.ts';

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
