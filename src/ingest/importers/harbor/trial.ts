import { z } from 'zod';
import { totalUsage } from '../../../core/usage.ts';
import { joined } from '../names.ts';
import { isoTime, msBetween, usageFrom } from '../quantities.ts';
import { type Scored, scoresFrom } from '../scorers.ts';
import { extra, extraNumber, extraText } from '../shape.ts';

// `TrialResult` in harbor/models/trial/result.py.

const contextSchema = extra(
  z.object({
    n_input_tokens: extraNumber,
    n_cache_tokens: extraNumber,
    n_output_tokens: extraNumber,
    cost_usd: extraNumber,
  }),
);

const exceptionSchema = z
  .object({
    exception_type: z.string(),
    exception_message: extraText,
    exception_traceback: extraText,
    /** Later versions say whether a reward still stands after this exception. */
    policy: extra(z.object({ has_valid_reward: z.boolean() })),
  })
  .nullish();

export const trialSchema = z.object({
  id: extraText,
  task_name: z.string(),
  trial_name: extraText,
  agent_info: extra(z.object({ name: extraText, model_info: extra(z.object({ name: extraText })) })),
  agent_result: contextSchema,
  verifier_result: z.object({ rewards: z.record(z.string(), z.number().nullable()).nullish() }).nullish(),
  exception_info: exceptionSchema,
  step_results: extra(z.array(z.object({ agent_result: contextSchema, exception_info: exceptionSchema }))),
  started_at: extraText,
  agent_execution: extra(z.object({ started_at: extraText, finished_at: extraText })),
});

export type HarborTrial = z.infer<typeof trialSchema>;

/** The exceptions that Harbor lays at the agent's door. Any other, with no reward, is the harness's or a provider's. */
const agentsOwn =
  /^(AgentTimeout|NonZeroAgentExitCode|AgentSafetyRefusal|ContentPolicyViolation|(Context|Output)\w+Exceeded)Error$/;

export function resultOf(trial: HarborTrial): Omit<Scored, 'file'> {
  const { id, trial_name, agent_info, agent_result, agent_execution, step_results = [] } = trial;
  const exceptions = [trial, ...step_results].flatMap(({ exception_info }) => exception_info ?? []);
  const voiding = exceptions.find(({ policy }) => policy?.has_valid_reward === false);
  const exception = voiding ?? exceptions[0];
  const scores = scoresFrom(voiding ? [] : Object.entries(trial.verifier_result?.rewards ?? {}));
  const isOwn = !voiding && agentsOwn.test(exception?.exception_type ?? '');
  const contexts = agent_result ? [agent_result] : step_results.flatMap((step) => step.agent_result ?? []);
  return {
    task: trial.task_name,
    agent: joined(agent_info?.name, agent_info?.model_info?.name),
    uid: id && `${id} ${trial_name}`,
    scores,
    outcome: scores.size > 0 || !exception ? undefined : isOwn ? 'failed' : 'errored',
    severity: isOwn ? 'bounded' : null,
    reason: exception && [exception.exception_type, exception.exception_message].filter(Boolean).join(': '),
    stderr: exception?.exception_traceback,
    startedAt: isoTime(trial.started_at),
    resources: { durationMs: msBetween(agent_execution?.started_at, agent_execution?.finished_at) },
    usage: totalUsage(
      contexts.map((used) =>
        usageFrom(
          { input: used.n_input_tokens, output: used.n_output_tokens, cacheRead: used.n_cache_tokens },
          used.cost_usd,
        ),
      ),
    ),
  };
}
