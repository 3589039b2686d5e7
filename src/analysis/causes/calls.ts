import { wasDone } from '../../core/call-effect.ts';
import { withRoute } from '../../core/operation.ts';
import type { Step } from '../../core/step.ts';
import { groupBy } from '../measure/grouping.ts';

// What a recorded step says of the call that it holds.

/** Whether the agent got the service's own answer, whole. */
export function gotRealReply({ fault, request, delivered, real }: Step): boolean {
  if (!request) return fault === null;
  // With no fault, a reply that was respelt or had text planted in it is still the service's answer.
  const same = fault === null || (delivered?.status === real?.status && delivered?.body === real?.body);
  return delivered?.complete === true && same;
}

/** A call's name with `*` for each part of a path that holds a digit: `GET /orders/*`. */
export function routeOf(name: string): string {
  return withRoute(name, (route) => route.replace(/(?<=\/)(?!v\d+(\/|$))[^/]*\d[^/]*/g, '*'));
}

/** A looping agent may repeat one call 50,000 times. Comparing each try with every later one would take minutes. */
const MOST_RETRIES = 20;

/**
 * Gives the later steps that ask the same thing of the same service: the next few, and the last that succeeded.
 * `asked` gives what a step asks, as text.
 */
export function retriesIn(steps: readonly Step[], asked: (step: Step) => string): (step: Step) => Step[] {
  const byName = groupBy(steps, callOf);
  const places = new Map<Step, { tries: Step[]; at: number; lastGood: number }>();
  function placeAll(named: readonly Step[]): void {
    for (const tries of groupBy(named, asked).values()) {
      const lastGood = tries.findLastIndex((each) => gotRealReply(each) && wasDone(each));
      for (const [at, each] of tries.entries()) places.set(each, { tries, at, lastGood });
    }
  }
  return (step) => {
    if (!places.has(step)) placeAll(byName.get(callOf(step)) ?? []);
    const { tries = [], at = 0, lastGood = -1 } = places.get(step) ?? {};
    const end = at + 1 + MOST_RETRIES;
    return tries.slice(at + 1, end).concat(lastGood >= end ? tries.slice(lastGood, lastGood + 1) : []);
  };
}

function callOf({ service, name }: Step): string {
  return JSON.stringify([service, name]);
}
