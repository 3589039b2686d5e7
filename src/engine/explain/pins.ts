import { gotRealReply, retriesIn } from '../../analysis/causes/calls.ts';
import { askedBy, namePatterns } from '../../analysis/causes/masking.ts';
import type { FaultHit, Narrowing, Pin } from '../../core/faults.ts';
import type { Json } from '../../core/json.ts';
import { formOfCall, pinPattern } from '../../core/pin.ts';
import type { Step } from '../../core/step.ts';

/**
 * Pins that bring back some of a trial's faults. Without the others, the retries that those caused will not be made,
 * so calls are counted as they will be then. `earlier` are the trial's own pins, whose options are kept.
 * `narrow` gives what else a pin asks of its call.
 */
export function pinsFor(
  kept: readonly FaultHit[],
  steps: readonly Step[],
  earlier: readonly Pin[] = [],
  narrow: (step: Step, steps: readonly Step[]) => Narrowing = () => ({}),
): Pin[] {
  const patternOf = namePatterns(steps);
  const gone = detours(steps, new Set(kept.map(({ step }) => step)));
  return kept.map(({ step: index, kind, service, name }) => {
    const struck = steps[index - 1];
    const options = struck && earlier.find((pin) => pin.kind === kind && pinPattern(pin)(struck));
    const pin = {
      ...options,
      kind,
      service,
      name: patternOf(name),
      occurrence: 1,
      ...drawnAt(struck),
      ...(struck && narrow(struck, steps)),
    };
    const fits = pinPattern(pin);
    const isAlike = (step: Step): boolean =>
      !pin.arguments || !struck || formOfCall(step) === formOfCall(struck);
    const before = steps.filter(
      (step) => step.index < index && fits(step) && isAlike(step) && !gone.has(step),
    );
    return { ...pin, occurrence: before.length + 1 };
  });
}

/** Which server error a step met. That is drawn at random, and an agent may handle only some. */
export function drawnAt(step: Step | undefined): Record<string, Json> {
  const status = step?.fault === 'server-error' ? (step.delivered?.status ?? 0) : 0;
  if (status >= 500) return { status };
  return status === 200 && step?.kind === 'model' ? { inStream: true } : {};
}

/** Each call that failed because of a dropped fault, and the model calls that it took to decide on the next. */
function detours(steps: readonly Step[], kept: ReadonlySet<number>): Set<Step> {
  const retriesOf = retriesIn(steps, askedBy(steps));
  return new Set(
    steps.flatMap((step) => {
      if (!step.fault || gotRealReply(step)) return [];
      const origin = steps.findLast(
        ({ index, fault, followOn }) => index <= step.index && fault === step.fault && !followOn,
      );
      const [retry] = origin && kept.has(origin.index) ? [] : retriesOf(step);
      if (!retry) return [];
      const between = step.kind === 'tool' ? steps.slice(step.index, retry.index - 1) : [];
      return [step, ...between.filter(({ kind }) => kind === 'model')];
    }),
  );
}
