import { z } from 'zod';
import { expand } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { defineCheck } from './check.ts';

export const gaia = defineCheck({
  subject: 'gaia',
  options: {
    gaia: z
      .union([z.string().trim().min(1), z.number().transform(String)])
      .describe(
        'Subject: whether the answer is this one, by GAIA\'s rule for numbers, lists and text. Only what follows the last "FINAL ANSWER:" counts, if that is there. It takes no matcher.',
      ),
  },
  matcher: 'none',
  describe: () => "GAIA's answer",
  reads: () => ['answer'],
  observe({ gaia: truth }, { answer, scope }) {
    const [given, wanted] = [finalAnswerIn(answer), expand(truth, scope)];
    const holds = given !== '' && sameByGaia(given, wanted);
    return { value: given, holds, found: `${JSON.stringify(clipped(given, 200))}, for "${wanted}"` };
  },
});

/** The rest of the marker's line, or the next line that has text. Models often put the marker or the whole line in bold. */
function finalAnswerIn(answer: string): string {
  const marked = [...answer.matchAll(/FINAL ANSWER[*_]*:[*_]*\s*(.*)/gi)].at(-1)?.[1];
  return marked?.replace(/^\*\*|\*\*\s*$/g, '').trim() ?? answer;
}

/** The rule of GAIA's leaderboard. The true answer decides whether a number, a list or text is compared. */
export function sameByGaia(given: string, truth: string): boolean {
  if (isNumber(truth)) return sameNumber(given, truth);
  const separator = /[,;]/;
  if (!separator.test(truth))
    return withoutPunctuation(squeezed(given)) === withoutPunctuation(squeezed(truth));
  const [items, truths] = [given.split(separator), truth.split(separator)];
  return (
    items.length === truths.length &&
    truths.every((each, at) => {
      const item = items[at] ?? '';
      return isNumber(each) ? sameNumber(item, each) : squeezed(item) === squeezed(each);
    })
  );
}

function isNumber(text: string): boolean {
  return /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(text);
}

function sameNumber(given: string, truth: string): boolean {
  const bare = given.replace(/[$%,]/g, '');
  return isNumber(bare) && Number(bare) === Number(truth);
}

function squeezed(text: string): string {
  return text.replace(/\s/g, '').toLowerCase();
}

/** Only ASCII's, as in Python's `string.punctuation`. */
function withoutPunctuation(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, '');
}
