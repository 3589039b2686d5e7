import { z } from 'zod';
import type { Call } from '../../core/call.ts';
import { callPattern } from '../../core/call-pattern.ts';
import type { Fault } from './fault.ts';

const commonOptions = {
  service: z.string().optional().describe('Only calls to this service.'),
  match: z.string().min(1).optional().describe('Only calls like this, as in "POST /refunds/*".'),
  weight: z
    .number()
    .positive()
    .default(1)
    .describe('How often it is picked, relative to the other faults that apply.'),
};

/** One entry of `faults.use`, with the kind's own options beside the common ones. */
export type FaultSetting = { kind: string } & z.output<z.ZodObject<typeof commonOptions>> &
  Record<string, unknown>;
export type FaultSettingInput = { kind: string } & z.input<z.ZodObject<typeof commonOptions>> &
  Record<string, unknown>;

type SettingSchema = z.ZodObject & z.ZodType<FaultSetting, FaultSettingInput>;

const schemas = new WeakMap<Fault, SettingSchema>();

export function faultSettingSchema(fault: Fault): SettingSchema {
  const schema =
    schemas.get(fault) ?? z.strictObject({ ...fault.options, kind: z.literal(fault.kind), ...commonOptions });
  schemas.set(fault, schema);
  return schema;
}

/** The sweep's default mix, the probe's, and every kind. */
export const standardMixes = ['default', 'probe', 'all'] as const;

export function standardMix(faults: readonly Fault[], which: (typeof standardMixes)[number]): FaultSetting[] {
  return faults
    .filter((fault) => which === 'all' || fault.defaultWeight || (which === 'probe' && fault.probedByDefault))
    .map((fault) => settingOf(fault, { kind: fault.kind, weight: fault.defaultWeight }));
}

/** An entry with its defaults filled in. Each is parsed only a few times, so zod is not made to compile a parser for it. */
export function settingOf(fault: Fault, entry: FaultSettingInput): FaultSetting {
  return faultSettingSchema(fault).parse(entry, { jitless: true });
}

/** A fault as the spec set it up. */
export interface FaultRule {
  fault: Fault;
  weight: number;
  options: FaultSetting;
  covers(call: Call): boolean;
  /** The calls at which it may begin, where those are fewer than the calls that it covers. */
  strikes?(call: Call): boolean;
}

export function faultRules(settings: readonly FaultSetting[], faults: readonly Fault[]): FaultRule[] {
  return settings.flatMap((options) => {
    const fault = faults.find(({ kind }) => kind === options.kind);
    const matches = callPattern(options.match ?? '*');
    const covers = (call: Call): boolean =>
      (options.service ?? call.service) === call.service &&
      [call.name, call.continues ?? call.name].some(matches);
    return fault ? [{ fault, weight: options.weight, options, covers }] : [];
  });
}

interface Preset {
  lambda: number;
  /** Entries of `faults.use`. */
  use: { kind: string; weight: number; once?: true }[];
}

/** The fault mixes of ReliabilityBench (arXiv 2601.06112), each with the share of calls that it really fails. */
export const presets = {
  light: {
    lambda: 0.075,
    use: [
      { kind: 'timeout', weight: 0.4 },
      { kind: 'latency', weight: 0.3 },
      { kind: 'empty', weight: 0.3 },
    ],
  },
  medium: {
    lambda: 0.175,
    use: [
      { kind: 'timeout', weight: 0.25 },
      { kind: 'rate-limit', weight: 0.25 },
      { kind: 'partial', weight: 0.2 },
      // A drift that lasted would hit every later call, and so far more of them than λ says.
      { kind: 'schema-drift', weight: 0.15, once: true },
      { kind: 'stale', weight: 0.15 },
    ],
  },
} satisfies Record<string, Preset>;

export const presetNames = Object.keys(presets) as (keyof typeof presets)[];
