import type { Recorded } from '../../core/replay.ts';
import type { ReplayMode } from '../../gateway/replay/replayer.ts';
import type { PreparedService } from './run-context.ts';

type Planned = Omit<PreparedService, 'start'>;

/** How a replay treats each service. One that is given the address of a shared service or a real model would call it. */
export function replayModesOf(
  services: readonly Planned[],
  { resendsShared, liveFrom }: Partial<Recorded>,
): Map<string, ReplayMode> {
  const modeOf = ({ traits, dependencies }: Planned): ReplayMode => {
    if (traits.abilities.includes('model-calls')) return 'model';
    const leansOnShared = services.some(
      (other) =>
        dependencies.includes(other.name) &&
        (modeOf(other) === 'shared' || (liveFrom === null && other.traits.metered)),
    );
    return !resendsShared && (traits.shared || leansOnShared) ? 'shared' : 'own';
  };
  return new Map(services.map((service) => [service.name, modeOf(service)]));
}
