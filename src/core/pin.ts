import { callPattern } from './call-pattern.ts';
import type { Pin } from './faults.ts';
import { fitsGlob, globOf } from './glob.ts';
import { asText, isObject, type Json } from './json.ts';
import type { Step } from './step.ts';

/** What a pin can tell of a call, whether it is on its way or on record. */
type Addressed = Pick<Step, 'service' | 'name' | 'arguments' | 'commits'>;

/** A call's arguments by name, with those of a nested object as `order.amount`. */
export function argumentsByPath(given: Json | undefined, prefix = ''): Map<string, Json> {
  return new Map(
    Object.entries(isObject(given) ? given : {}).flatMap(([name, value]): [string, Json][] => [
      [prefix + name, value],
      ...argumentsByPath(value, `${prefix}${name}.`),
    ]),
  );
}

/** The same for two calls whose arguments have the same names. */
export function formOf(names: Iterable<string>): string {
  return JSON.stringify([...names].sort());
}

export function formOfCall(call: Pick<Step, 'arguments'>): string {
  return formOf(argumentsByPath(call.arguments).keys());
}

/** Tests whether a call fits a pin. A pin with `arguments` counts each form of such calls apart. */
export function pinPattern(pin: Pin): (call: Addressed) => boolean {
  const named = callPattern(pin.name);
  const writes = (pin.commits ?? []).map((write) => globOf(write));
  const fields = Object.entries(pin.with ?? {}).map(([key, value]) => [key, globOf(String(value))] as const);
  const { arguments: present = [], without = [] } = pin;
  return ({ service, name, arguments: given, commits = [] }) => {
    if (service !== pin.service || !named(name)) return false;
    const values = argumentsByPath(fields.length + present.length + without.length > 0 ? given : undefined);
    return (
      writes.every((write) => commits.some((each) => fitsGlob(write, each))) &&
      present.every((path) => values.has(path)) &&
      !without.some((path) => values.has(path)) &&
      fields.every(([path, wanted]) => values.has(path) && fitsGlob(wanted, asText(values.get(path) ?? null)))
    );
  };
}

/** The same for two pins that address a call in the same words. */
export function placeOfPin(pin: Pin): string {
  const { service, name, commits = [], with: fields = {}, without = [], occurrence } = pin;
  return JSON.stringify([service, name, commits, fields, without, pin.arguments, occurrence]);
}
