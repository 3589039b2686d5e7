import { callPattern } from '../../core/call-pattern.ts';
import type { Pin } from '../../core/faults.ts';
import type { Design, PinnedTask } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { sum } from './arithmetic.ts';
import { groupBy } from './grouping.ts';

/** One agent's finished trials of one regression task, by repeat. */
export interface PinnedTrials extends Pick<PinnedTask, 'id' | 'pins'> {
  planned: number;
  trials: Trial[];
}

export function pinnedTrials({ pinned = [] }: Design, agent: string, all: readonly Trial[]): PinnedTrials[] {
  const own = all.filter((trial) => trial.condition === 'pinned' && trial.agent === agent);
  const byTask = groupBy(own, ({ task }) => task);
  return pinned.map(({ id, pins, trials: planned }) => ({
    id,
    pins,
    planned,
    trials: (byTask.get(id) ?? []).sort((a, b) => a.repeat - b.repeat).slice(0, planned),
  }));
}

/** For all agents. */
export function pinnedCount({ agents, pinned = [] }: Design): number {
  return agents.length * sum(pinned.map(({ trials }) => trials));
}

/** The pins that did not fire in a trial that had no other faults. Only one with `arguments` can fire twice. */
export function unfired(pins: readonly Pin[], { faults }: Pick<Trial, 'faults'>): Pin[] {
  if (faults.length >= pins.length && !pins.some((pin) => pin.arguments)) return [];
  const left = new Set(faults);
  return pins
    .toSorted((a, b) => a.occurrence - b.occurrence)
    .filter(({ kind, service, name, occurrence }) => {
      const matches = callPattern(name);
      const fits = [...left].filter(
        (hit) => hit.kind === kind && hit.service === service && matches(hit.name),
      );
      const hit = fits.find((each) => each.occurrence === occurrence) ?? fits[0];
      return !(hit && left.delete(hit));
    });
}

/** `lost-response on POST /refunds`, `reset on call 2 of POST /refunds`, or `reset on COMMIT (INSERT refunds)`. */
export function pinName({ kind, name, occurrence, commits = [], with: fields = {} }: Pin): string {
  const narrowing = [...commits, ...Object.entries(fields).map(([key, value]) => `${key} ${value}`)].join(
    ', ',
  );
  return `${kind} on ${occurrence > 1 ? `call ${occurrence} of ` : ''}${name}${narrowing && ` (${narrowing})`}`;
}
