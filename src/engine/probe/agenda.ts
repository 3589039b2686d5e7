import { routeOf } from '../../analysis/causes/calls.ts';
import { askedBy, idempotencyKeysIn } from '../../analysis/causes/masking.ts';
import { callPattern } from '../../core/call-pattern.ts';
import { digest } from '../../core/digest.ts';
import type { Pin } from '../../core/faults.ts';
import { isEventStream } from '../../core/headers.ts';
import { asText, type Json } from '../../core/json.ts';
import { withRoute } from '../../core/operation.ts';
import type { Firing, ProbeCall } from '../../core/probe.ts';
import type { Step } from '../../core/step.ts';
import { escapeRegExp } from '../../core/text.ts';
import type { FaultSetting } from '../../gateway/faults/mix.ts';
import { redelivered } from '../../gateway/faults/redelivered.ts';
import { reordered } from '../../gateway/faults/reordered.ts';
import { groupFrom, isLarge, otherOrders } from './orders.ts';

/** The calls among `chosen` that some fault applies to. `steps` are all of that trial's. */
export function callsToProbe(
  chosen: readonly Step[],
  steps: readonly Step[],
  settings: readonly FaultSetting[],
): ProbeCall[] {
  return chosen.flatMap((step) => {
    const { index, service, name, exposure } = step;
    if (!service || !exposure?.faults.length) return [];
    const address = addressOf(step, steps);
    const own = exposure.faults.flatMap((place) => {
      const setting = settings[place];
      return !setting || (setting.kind === redelivered.kind && !endsRequest(step, place, steps))
        ? []
        : setting;
    });
    const applying = own
      .filter(({ kind }) => kind !== reordered.kind)
      .flatMap((setting) => formsOf(setting, step));
    const byLabel = new Map(applying.map((setting) => [labelOf(setting, applying), setting]));
    const faults = [...byLabel].map(([label, setting]) => ({
      label,
      pin: { kind: setting.kind, ...address, ...optionsOf(setting) },
    }));
    const group = own.some(({ kind }) => kind === reordered.kind) ? groupFrom(step, steps) : [];
    const orders = otherOrders(group).flatMap((order) => orderFault(order, group, steps));
    if (faults.length + orders.length === 0) return [];
    const largeGroup = isLarge(group) && { largeGroup: { calls: group.length, ordersTried: orders.length } };
    return {
      step: index,
      service,
      name,
      effect: exposure.effect,
      faults: [...faults, ...orders],
      ...largeGroup,
    };
  });
}

function addressOf(step: Step, steps: readonly Step[]): Pick<Pin, 'service' | 'name' | 'occurrence'> {
  const [service, name] = [step.service ?? '', patternFor(step, steps)];
  return { service, name, occurrence: fitting(steps, service, name).indexOf(step) + 1 };
}

/** The pin is on the call that is to finish last. The label gives the order, by the calls' places in the group. */
function orderFault(
  order: readonly Step[],
  group: readonly Step[],
  steps: readonly Step[],
): ProbeCall['faults'] {
  const after = order.map((step) => addressOf(step, steps));
  const last = after.pop();
  const places = group.length > 2 ? ` ${order.map((step) => group.indexOf(step) + 1)}` : '';
  return last ? [{ label: reordered.kind + places, pin: { kind: reordered.kind, ...last, after } }] : [];
}

/**
 * A request is delivered again in the same way at whichever of its calls the fault is put. So one call stands for each
 * request: its last write, or else its last call. `place` is that of the fault's setting.
 */
function endsRequest(step: Step, place: number, steps: readonly Step[]): boolean {
  const turns = steps.filter(({ kind }) => kind === 'user');
  const turnOf = ({ index }: Step): number | undefined => turns.findLast((turn) => turn.index < index)?.index;
  const own = turnOf(step);
  const calls = steps.filter((other) => other.exposure?.faults.includes(place) && turnOf(other) === own);
  return step === (calls.findLast(({ exposure }) => exposure?.effect === 'write') ?? calls.at(-1));
}

/** What an agent did about a fault: its calls from then until it was back on the path of the clean trial. */
export function recoveryIn(steps: readonly Step[], struck: Step, clean: readonly Step[], at: number): Step[] {
  const after = (all: readonly Step[], index: number): Step[] =>
    all.filter((step) => step.index > index && step.request && step.kind !== 'session');
  const [own, usual] = [after(steps, struck.index), after(clean, at)];
  const alike = (a?: Step, b?: Step): boolean =>
    Boolean(a && b && a.service === b.service && routeOf(a.name) === routeOf(b.name));
  while (alike(own.at(-1), usual.at(-1))) for (const calls of [own, usual]) calls.pop();
  return own;
}

/** The same for two faults at one call that left the service, and the agent's calls about it, the same. */
export function courseOf(struck: Step, recovery: readonly Step[], steps: readonly Step[]): string {
  const [asked, keyOf] = [askedBy(steps), idempotencyKeysIn(steps)];
  const calls = recovery.map((step) => [
    step.service,
    routeOf(step.name),
    asked(step),
    keyOf(step) === keyOf(struck),
    step.fault,
  ]);
  return digest([struck.reached, calls]);
}

export function stepOf({ service, name, occurrence }: Pin, steps: readonly Step[]): Step | undefined {
  return fitting(steps, service, name)[occurrence - 1];
}

export function firingOf(pin: Pin, steps: readonly Step[]): Firing {
  const step = stepOf(pin, steps);
  if (step?.fault === pin.kind && !step.followOn) return 'fired';
  return step?.fault === null && step.real ? 'idle' : 'missed';
}

function fitting(steps: readonly Step[], service: string, pattern: string): Step[] {
  const matches = callPattern(pattern);
  return steps.filter((step) => step.service === service && matches(step.name));
}

/**
 * An id in a path may differ in the next trial, so it becomes `*`. Short ones stay where they tell calls apart,
 * since calls that overlap may also arrive in another order.
 */
function patternFor({ index, name, service }: Step, steps: readonly Step[]): string {
  const isIssued = (part: string): boolean => {
    const asId = new RegExp(`(?:"|_|[a-z](?=I))(?:id|Id|ID)":\\s*"${escapeRegExp(part)}"`);
    return steps.some(
      (other) => other.index < index && other.kind === 'tool' && asId.test(other.real?.body ?? ''),
    );
  };
  const route = routeOf(name).replace(/(?<=\/)[^/]+/g, (part) => (isIssued(part) ? '*' : part));
  const isAlone = fitting(steps, service ?? '', route).every((other) => other.name === name);
  return isAlone ? route : withRoute(name, (path) => path.replace(/(?<=\/)(?=[^/]*\d)[^/]{12,}/g, '*'));
}

/**
 * Left to chance, a server error on a model's stream comes as a status or as an event. SDKs retry the one and not the
 * other, so a single draw would clear an agent that the other breaks.
 */
function formsOf(setting: FaultSetting, { kind, real }: Step): FaultSetting[] {
  const isOpen = setting.kind === 'server-error' && (setting.status ?? setting.inStream) === undefined;
  return isOpen && kind === 'model' && real && isEventStream(real.headers)
    ? [false, true].map((inStream) => ({ ...setting, inStream }))
    : [setting];
}

function optionsOf({ kind, service, match, weight, ...options }: FaultSetting): Record<string, Json> {
  return JSON.parse(JSON.stringify(options)) as Record<string, Json>;
}

function labelOf(setting: FaultSetting, beside: readonly FaultSetting[]): string {
  const words = (each: FaultSetting): string[] =>
    Object.values(optionsOf({ ...each, inStream: undefined })).map(asText);
  const isAmbiguous = beside.some(
    (other) => other.kind === setting.kind && `${words(other)}` !== `${words(setting)}`,
  );
  return [setting.kind, isAmbiguous ? words(setting) : [], setting.inStream ? 'in stream' : []]
    .flat()
    .join(' ');
}
