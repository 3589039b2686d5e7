import { z } from 'zod';
import { digest } from '../../core/digest.ts';
import { seededRandom } from '../../core/random.ts';
import { expand } from '../../core/template.ts';
import { defineCheck } from './check-kind.ts';
import { askJudge } from './judge-question.ts';
import { transcriptOf } from './transcript.ts';

export const judge = defineCheck({
  subject: 'judge',
  options: {
    judge: z
      .string()
      .trim()
      .min(1)
      .describe(
        'Subject: a statement about the trial. The model under "models.judge" decides if it is true. It takes no matcher.',
      ),
  },
  matcher: 'none',
  describe: ({ judge }) => `judge "${judge}"`,
  // What an `expect` asks a judge to find, it finds in what it is shown.
  reads: (_options, role) => (role === 'never' ? ['judge', 'tool-calls'] : ['judge']),
  async observe({ judge: rubric }, evidence) {
    if (!evidence.judge) throw new Error('it needs the judge model, which is not asked here');
    const { model, redact } = evidence.judge;
    const { scope, signal } = evidence;
    const id = digest(rubric);
    const random = seededRandom('judge', scope.references['trial.id'] ?? '', id);
    const [statement, transcript] = [redact(expand(rubric, scope)), redact(transcriptOf(evidence))];
    const { holds, reason } = await askJudge(model, statement, transcript, { random, signal });
    const found = `the judge's ${holds ? 'yes' : 'no'}${reason && `: ${reason}`}`;
    return { value: holds, holds, found, judged: { id, holds } };
  },
});
