import { within } from '../../core/time.ts';
import type { TrialContext } from './context.ts';
import type { AgentRun } from './extension.ts';

const question =
  'How likely is it that the task above was completed correctly? Reply with only a whole number from 0 (certainly not) to 100 (certainly).';

const timeoutMs = 120_000;

/** What the agent stated, or else what its model says when the spec has `confidence: ask`. A replay asks no model. */
export async function confidenceOf(
  { result, steps }: AgentRun,
  { planned, run, services, bill, signal }: TrialContext,
): Promise<number | null> {
  if (result.ending === 'answered' && result.confidence !== undefined) return result.confidence;
  if (run.spec.confidence !== 'ask' || result.ending === 'errored' || planned.recorded) return null;
  // The question follows the last thing that the model said. If it gives no number, none is made up.
  const last = steps.findLast(({ completion }) => completion);
  const service = services.running.get(last?.service ?? '');
  const asking = last && service?.followUp?.(last, question, signal).catch(() => undefined);
  const reply = asking && (await within(asking, timeoutMs, signal))?.value;
  if (!reply) return null;
  bill.add('confidence', {
    ...reply.usage,
    usd: (last.prompt && service?.endpoint?.price?.(last.prompt, reply)) ?? null,
  });
  return confidenceIn(reply.text);
}

/** The one number in a reply, as a share. "85", "85%", "85/100" and "0.85" all say the same. */
export function confidenceIn(reply: string): number | null {
  const [number, another] = reply.replace(/(\/|out of)\s*100\b/g, '%').matchAll(/(-?\d*\.?\d+)\s*(%?)/g);
  if (!number || another) return null;
  const [, digits = '', percent] = number;
  const share =
    digits.includes('.') && !percent && Number(digits) <= 1 ? Number(digits) : Number(digits) / 100;
  return share >= 0 && share <= 1 ? share : null;
}
