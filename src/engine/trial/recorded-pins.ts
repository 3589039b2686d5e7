import { pinPattern, placeOfPin } from '../../core/pin.ts';
import type { Pin } from '../../core/trial.ts';
import type { PlannedTrial } from '../plan/trials.ts';

/** A trial's own pins, and the faults of its replayed part, some of which outlast that part. */
export function pinsWithRecorded({ pins, recorded }: PlannedTrial): Pin[] | undefined {
  if (!pins || !recorded) return pins;
  const { steps, liveFrom } = recorded;
  // A narrowed pin counts its call in another way than the record does.
  const narrowed = new Set(
    pins.flatMap((pin) =>
      (pin.commits ?? pin.with ?? pin.without ?? pin.arguments)
        ? (steps.filter(pinPattern(pin))[pin.occurrence - 1] ?? [])
        : [],
    ),
  );
  const replayed = steps
    .filter((step) => !narrowed.has(step))
    .flatMap(({ index, fault, followOn, service, name, occurrence }): Pin[] =>
      fault && service && !followOn && index < (liveFrom ?? Number.POSITIVE_INFINITY)
        ? [{ kind: fault, service, name, occurrence }]
        : [],
    );
  const taken = new Set(pins.map(placeOfPin));
  return [...pins, ...replayed.filter((pin) => !taken.has(placeOfPin(pin)))];
}
