import { isObject, type JsonObject } from '../../../core/json.ts';
import type { Source } from '../../../core/run.ts';
import { listed, some } from '../../../core/text.ts';

/** How the faults of one run's spec differ from those of an earlier run's. */
export interface MixChange {
  /** The faults that only the later run has, and those that only the earlier has. */
  added: string[];
  dropped: string[];
  /** The faults that both have with another weight or option, and `burstiness` if that differs. */
  altered: string[];
}

/** Undefined if the mixes are alike, or either is unknown. A stored spec lists its faults, even those of the default mix. */
export function mixChange(later: Source, earlier: Source): MixChange | undefined {
  const [now, before] = [mixOf(later), mixOf(earlier)];
  if (!now || !before) return undefined;
  const beyond = (faults: JsonObject[], others: JsonObject[]): string[] =>
    faults.filter((fault) => !others.some((other) => covers(other, fault))).map(nameOf);
  const altered = now.use.filter((fault) => {
    const alike = before.use.filter((old) => nameOf(old) === nameOf(fault));
    // An option that only one has came with a later release.
    const differs = (old: JsonObject): boolean =>
      Object.keys(fault).some((key) => key in old && JSON.stringify(fault[key]) !== JSON.stringify(old[key]));
    return alike.length > 0 && alike.every(differs);
  });
  const change = {
    added: beyond(now.use, before.use),
    dropped: beyond(before.use, now.use),
    altered: [...altered.map(nameOf), ...(now.burstiness === before.burstiness ? [] : ['burstiness'])],
  };
  return Object.values(change).some(({ length }) => length > 0) ? change : undefined;
}

function mixOf(source: Source): { use: JsonObject[]; burstiness: unknown } | undefined {
  const faults = source.type === 'spec' && isObject(source.spec) ? source.spec.faults : undefined;
  if (!isObject(faults) || !Array.isArray(faults.use)) return undefined;
  return { use: faults.use.filter((entry) => isObject(entry)), burstiness: faults.burstiness };
}

function covers(wide: JsonObject, fault: JsonObject): boolean {
  return ['kind', 'service', 'match'].every((key) => wide[key] === undefined || wide[key] === fault[key]);
}

function nameOf({ kind, service, match }: JsonObject): string {
  return `${kind}${match ? ` on "${match}"` : ''}${service ? ` at ${service}` : ''}`;
}

/** A sentence. `later` and `earlier` are what to call the two runs. */
export function mixNote({ added, dropped, altered }: MixChange, later: string, earlier: string): string {
  const parts = [
    added.length > 0 ? `adds ${some(added)}` : [],
    dropped.length > 0 ? `lacks ${some(dropped)}` : [],
    altered.length > 0 ? `changes ${some(altered)}` : [],
  ];
  return `The fault mix of ${later} is not that of ${earlier}: it ${listed(parts.flat())}. So a difference at λ > 0 may be the faults' and not the agent's.`;
}
