import { z } from 'zod';
import { asText } from '../../core/json.ts';
import { listed } from '../../core/text.ts';
import { defineCheck } from './check.ts';

export const tau2 = defineCheck({
  subject: 'tau2',
  options: {
    tau2: z
      .enum(['state', 'actions', 'communicate'])
      .describe(
        "Subject: whether tau2's own evaluator gives this part of the task's reward. Tasks from tau2 bring these checks. It takes no matcher.",
      ),
  },
  matcher: 'none',
  expects: 'the reward',
  needs: () => ['reward'],
  reads: () => ['live-service'],
  async observe({ tau2: part }, { service, steps, answer }, question) {
    const replies = steps.flatMap((step) => (step.kind === 'reply' ? asText(step.arguments) : []));
    const graded = await service('reward', question.service).reward?.(part, [...replies, answer]);
    const { reward = 0, missing = [] } = graded ?? {};
    const lacking = missing.length > 0 ? `, for want of ${listed(missing)}` : '';
    return { value: reward, holds: reward === 1, found: `a reward of ${reward}${lacking}` };
  },
});
