import { z } from 'zod';
import { atPointer, parseJson } from '../core/json.ts';
import { expand } from '../core/template.ts';
import { clipped } from '../core/text.ts';
import { defineCheck } from './check-kind.ts';

const misused =
  'must be true, or a JSON Pointer such as /total. To compare it, add a matcher: { answer: true, equals: … }.';

export const answer = defineCheck({
  subject: 'answer',
  options: {
    answer: z
      .union([z.literal(true), z.string().regex(/^\//, misused)], { error: misused })
      .describe('The trimmed answer (true), or a JSON Pointer into it.'),
  },
  agentMade: true,
  expects: 'not empty',
  describe: ({ answer }) => (answer === true ? 'answer' : `answer ${answer}`),
  observe({ answer: pointer }, { answer, scope }) {
    if (pointer === true) return { value: answer, holds: answer !== '' };
    const value = atPointer(parseJson(answer), expand(pointer, scope));
    if (value === undefined)
      return { value, holds: false, found: `nothing there, in ${clipped(JSON.stringify(answer), 300)}` };
    return { value, holds: !['null', '""', '[]', '{}'].includes(JSON.stringify(value)) };
  },
});
