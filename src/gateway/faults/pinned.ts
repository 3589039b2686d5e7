import type { Call } from '../../core/call.ts';
import { callPattern } from '../../core/call-pattern.ts';
import type { Pin } from '../../core/faults.ts';
import { formOf, formOfCall, pinPattern } from '../../core/pin.ts';
import type { Fault } from './fault.ts';
import { type FaultRule, faultSettingSchema } from './mix.ts';

/**
 * A rule for each pin, which strikes that one call. Options that the pin leaves out come from the spec's own
 * setting of that kind, so a pinned fault is the one that the sweep delivered.
 */
export function pinnedRules(
  pins: readonly Pin[],
  configured: readonly FaultRule[],
  faults: readonly Fault[],
): FaultRule[] {
  return pins.flatMap((pin) => {
    const { name, occurrence, commits, with: fields, without, arguments: names, ...own } = pin;
    const fault = faults.find(({ kind }) => kind === own.kind);
    if (!fault) return [];
    const setting = configured.find(
      ({ options: { kind, service = own.service, match = '*' } }) =>
        kind === own.kind && service === own.service && callPattern(match)(name),
    );
    return {
      fault,
      weight: 1,
      options: faultSettingSchema(fault).parse({ ...setting?.options, ...own }),
      covers: (call) => setting?.covers(call) ?? true,
      strikes: strikesOf(pin),
    };
  });
}

/**
 * A call with more arguments than the pinned one may be that call after a fix, or a new one before it, such as a dry run.
 * Nothing tells which, so it is struck, and does not use up the fault: each form of call has a count of its own.
 */
function strikesOf(pin: Pin): (call: Call) => boolean {
  const fits = pinPattern(pin);
  if (!pin.arguments) return (call) => fits(call) && call.nth(fits) === pin.occurrence;
  const tests = new Map<string, typeof fits>();
  function nth(call: Call, form: string): number {
    const test: typeof fits = tests.get(form) ?? ((other) => fits(other) && formOfCall(other) === form);
    tests.set(form, test);
    return call.nth(test);
  }
  const pinned = formOf(pin.arguments);
  return (call) => {
    if (!fits(call)) return false;
    const form = formOfCall(call);
    return nth(call, form) === pin.occurrence && (form === pinned || nth(call, pinned) < pin.occurrence);
  };
}
