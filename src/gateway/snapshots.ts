import type { StepChange } from '../core/change.ts';
import { HarnessError, messageOf } from '../core/errors.ts';
import type { Service } from '../core/service.ts';

export type SnapshotScope = 'all' | 'exposed' | 'none';

interface Watched {
  name: string;
  service: Service;
  /** True for files, which the agent can change with no call. */
  exposed: boolean;
}

/** Asks services what has changed, one round of questions at a time, so that no change is reported twice. */
export class Snapshots {
  readonly #watched: readonly Watched[];
  #last: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(watched: readonly Watched[]) {
    this.#watched = watched.filter(({ service }) => service.changes);
  }

  /** Even `none` waits its turn, so that calls go on in the order they came. */
  take(which: SnapshotScope): StepChange[] | Promise<StepChange[]> {
    const asked = this.#watched.filter(({ exposed }) => which === 'all' || (which === 'exposed' && exposed));
    if (this.#waiting === 0 && asked.every(({ service }) => service.isUnchanged?.())) return [];
    this.#waiting++;
    const taken = this.#last.then(async () => (await Promise.all(asked.map(changesIn))).flat());
    const done = (): void => void this.#waiting--;
    this.#last = taken.then(done, done);
    return taken;
  }
}

async function changesIn({ name, service }: Watched): Promise<StepChange[]> {
  try {
    return ((await service.changes?.()) ?? []).map((change) => ({ service: name, ...change }));
  } catch (error) {
    throw new HarnessError(`a snapshot of "${name}" failed: ${messageOf(error)}`);
  }
}
