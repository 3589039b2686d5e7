import type { Service } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { within } from '../../core/time.ts';
import type { Usage } from '../../core/trial.ts';

const question =
  'How likely is it that the task above was completed correctly? Reply with only a whole number from 0 (certainly not) to 100 (certainly).';

const patienceMs = 120_000;

/**
 * Asks the agent's own model, after the last thing it said, and tells `charge` what that used.
 * Null if it gives no number: confidence is never made up.
 */
export async function askConfidence(
  steps: readonly Step[],
  services: ReadonlyMap<string, Service>,
  signal: AbortSignal,
  charge: (usage: Usage) => void,
): Promise<number | null> {
  const last = steps.findLast(({ completion }) => completion);
  const service = services.get(last?.service ?? '');
  const asking = last && service?.followUp?.(last, question, signal).catch(() => undefined);
  const reply = asking && (await within(asking, patienceMs, signal))?.value;
  if (!reply) return null;
  charge({ ...reply.usage, usd: (last.prompt && service?.endpoint?.price?.(last.prompt, reply)) ?? null });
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
