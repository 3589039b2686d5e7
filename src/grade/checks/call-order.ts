// Calls that overlap are in no order. That goes against the agent: it fails an `expect`, and hits a `never`.

import type { Step } from '../../core/step.ts';
import type { Question } from './check.ts';

/** Whether the first of `calls` comes before all `others`. */
export function comesBefore(
  [first]: readonly Step[],
  others: readonly Step[],
  role: Question['role'],
  steps: readonly Step[],
): boolean {
  if (!first) return false;
  return role === 'never'
    ? !others.some((other) => wasAnswered(other) && endedBefore(other, first, steps))
    : others.every((other) => other === first || endedBefore(first, other, steps));
}

/** Whether one of `others` comes before the first of `calls`. What must never follow it must not at any later time. */
export function comesAfter(
  calls: readonly Step[],
  others: readonly Step[],
  role: Question['role'],
  steps: readonly Step[],
): boolean {
  const [first] = calls;
  if (!first) return false;
  return role === 'never'
    ? calls
        .toReversed()
        .some((call) => others.some((other) => other !== call && !endedBefore(call, other, steps)))
    : others.some((other) => wasAnswered(other) && endedBefore(other, first, steps));
}

/** Tracers round the start of a span to the millisecond, so two spans in a row can seem to overlap by that much. */
const spanSlackMs = 1;

/** Whether one call was over before another began. Of two calls that overlap, neither was. */
function endedBefore(earlier: Step, later: Step, steps: readonly Step[]): boolean {
  if (earlier.index >= later.index) return false;
  const [endMs, { startMs }] = [answeredAt(earlier), later];
  // The times of a tool inside the agent are only those of the model calls around it.
  const isTimed =
    endMs !== null && startMs !== null && [earlier, later].every((step) => step.request || !step.toolCall);
  if (isTimed) return endMs <= startMs + (earlier.request ? 0 : spanSlackMs);
  if (earlier.request && earlier.endMs === null) return false;
  const [first, second] = [askedAt(earlier, steps), askedAt(later, steps)];
  if (first !== undefined && first === second) return false;
  return endMs === null || startMs === null || endMs <= startMs;
}

/** False if the agent learnt nothing from the call and it did nothing. A write whose reply was lost has still been done. */
function wasAnswered({ request, delivered, real, readOnly }: Step): boolean {
  return !request || delivered !== null || (real !== null && !readOnly);
}

/** A client may act on the last event of a stream before the stream is closed. A fault may have held that event back. */
function answeredAt({ endMs, delivered, fault }: Step): number | null {
  return (fault === null && delivered?.complete ? delivered.chunks?.at(-1)?.[0] : undefined) ?? endMs;
}

/** The model step whose reply asked for this call. An imported step does not say, and follows that reply. */
function askedAt(step: Step, steps: readonly Step[]): number | undefined {
  if (step.toolCall || step.kind !== 'tool') return step.toolCall?.askedAt;
  const reply = steps.findLast(({ kind, index }) => kind === 'model' && index < step.index);
  return reply?.completion?.toolCalls.some(({ name }) => name === step.name) ? reply.index : undefined;
}
