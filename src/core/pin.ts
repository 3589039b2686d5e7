import { callPattern } from './call-pattern.ts';
import { fitsGlob, globOf } from './glob.ts';
import { asText, isObject } from './json.ts';
import type { Step } from './step.ts';
import type { Pin } from './trial.ts';

/** What a pin can tell of a call, whether it is on its way or on record. */
type Addressed = Pick<Step, 'service' | 'name' | 'arguments' | 'commits'>;

/** Tests whether a call is one of those that a pin's `occurrence` counts. */
export function pinPattern(pin: Pin): (call: Addressed) => boolean {
  const named = callPattern(pin.name);
  const writes = (pin.commits ?? []).map((write) => globOf(write));
  const fields = Object.entries(pin.with ?? {}).map(([key, value]) => [key, globOf(String(value))] as const);
  return ({ service, name, arguments: given, commits = [] }) =>
    service === pin.service &&
    named(name) &&
    writes.every((write) => commits.some((each) => fitsGlob(write, each))) &&
    fields.every(([key, wanted]) => {
      const value = isObject(given) && Object.hasOwn(given, key) ? given[key] : undefined;
      return value !== undefined && fitsGlob(wanted, asText(value));
    });
}

/** The same for two pins that address a call in the same words. */
export function placeOfPin({ service, name, commits = [], with: fields = {}, occurrence }: Pin): string {
  return JSON.stringify([service, name, commits, fields, occurrence]);
}
