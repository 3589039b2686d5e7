import type { Fault } from '../gateway/faults/fault.ts';
import { type FaultSetting, presets, settingOf, standardMix, standardMixes } from '../gateway/faults/mix.ts';
import type { ParsedSpec } from './schema.ts';
import type { Spec } from './spec.ts';

const defaultBurstiness = 0.5;

/** The spec's faults as a list, and the levels of λ, for which a preset brings its own default. */
export function spellOutFaults(
  { faults: { preset, use, service, burstiness }, lambda }: Pick<ParsedSpec, 'faults' | 'lambda'>,
  kinds: readonly Fault[],
): Pick<Spec, 'faults' | 'lambda'> {
  const listed = Array.isArray(use) ? use : standardMix(kinds, use ?? 'default');
  const settings = preset ? settingsOf(presets[preset].use, kinds) : listed;
  return {
    faults: {
      burstiness: burstiness ?? (preset ? 0 : defaultBurstiness),
      use: settings.map((setting) => ({ ...(service && { service }), ...setting })),
    },
    ...(preset && { lambda: lambda ?? [0, presets[preset].lambda] }),
  };
}

/** Whether the user chose the faults one by one. A standard mix or a preset has kinds that nobody expects to fit every agent. */
export function listsFaults({ faults: { use } }: Pick<Spec, 'faults'>, kinds: readonly Fault[]): boolean {
  return ![
    ...standardMixes.map((which) => standardMix(kinds, which)),
    ...Object.values(presets).map((preset) => settingsOf(preset.use, kinds)),
  ].some((mix) => outline(mix) === outline(use));
}

/** Where the spec leaves the choice to us, the probe tries more kinds than a sweep, on the same services. */
export function faultsToProbe(
  { faults: { use } }: Pick<Spec, 'faults'>,
  kinds: readonly Fault[],
): FaultSetting[] {
  if (outline(use) !== outline(standardMix(kinds, 'default'))) return use;
  const service = use[0]?.service;
  return standardMix(kinds, 'probe').map(
    (setting) => use.find(({ kind }) => kind === setting.kind) ?? { ...(service && { service }), ...setting },
  );
}

function outline(settings: readonly FaultSetting[]): string {
  return JSON.stringify(settings.map(({ kind, weight, match }) => [kind, weight, match]));
}

/** In the order of `kinds`, which decides what a seed picks. */
function settingsOf(use: readonly { kind: string }[], kinds: readonly Fault[]): FaultSetting[] {
  return kinds.flatMap((fault) =>
    use.filter(({ kind }) => kind === fault.kind).map((entry) => settingOf(fault, entry)),
  );
}
