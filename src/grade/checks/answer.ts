import { z } from 'zod';
import { atPointer, isObject, type Json, parseJson } from '../../core/json.ts';
import { expand } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { defineCheck } from './check.ts';
import { known, missedPointer, passesOnNone, soughtJson } from './sought.ts';

const misused =
  'must be true, or a JSON Pointer such as /total. To compare it, add a matcher: { answer: true, equals: … }.';

export const answer = defineCheck({
  subject: 'answer',
  options: {
    answer: z
      .union([z.literal(true), z.string().regex(/^\//, misused)], { error: misused })
      .describe(
        'Subject: the trimmed answer (true), or a JSON Pointer into it, such as "/total". With no matcher, it must not be empty, or JSON that holds only an error.',
      ),
  },
  agentMade: true,
  expects: 'not empty',
  describe: ({ answer }) => (answer === true ? 'answer' : `answer ${answer}`),
  reads: () => ['answer'],
  observe({ answer: pointer }, { answer, scope }, question) {
    const isNeeded = question.role === 'expect' && !question.matcher;
    if (pointer === true && isNeeded && isOnlyError(parseJson(answer)))
      return { value: answer, holds: false, found: `only an error: ${answer}` };
    if (pointer === true) return { value: answer, holds: answer !== '' };
    const [data, path] = [parseJson(answer), expand(pointer, scope)];
    const value = atPointer(data, path);
    const sought = passesOnNone(question)
      ? [
          ...soughtJson(path, answer),
          ...(value === undefined ? missedPointer(path, data ?? null) : known('field', path)),
        ]
      : [];
    if (value === undefined)
      return {
        value,
        sought,
        holds: false,
        found: `nothing there, in ${clipped(JSON.stringify(answer), 300)}`,
      };
    return { value, sought, holds: !isEmpty(value) };
  },
});

function isEmpty(value: Json): boolean {
  return ['null', '""', '[]', '{}'].includes(JSON.stringify(value));
}

/** Keys that only say more about an error. */
const aboutError = /^(errors?|message|details?|code|status(_?code)?|type|ok|success|(request_?)?id)$/i;

/** Some servers report a failure with a 200 and a body such as {"error": "internal failure"}. */
function isOnlyError(data: Json | undefined): boolean {
  if (!isObject(data)) return false;
  const keys = Object.entries(data).flatMap(([key, value]) => (value && !isEmpty(value) ? key : []));
  return keys.some((key) => /^errors?$/i.test(key)) && keys.every((key) => aboutError.test(key));
}
