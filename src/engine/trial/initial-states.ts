import { createHash } from 'node:crypto';
import type { State } from '../../core/change.ts';
import { codeOf, HarnessError, messageOf } from '../../core/errors.ts';
import { tellsOfNoRoom } from '../../core/paths.ts';
import type { Service } from '../../core/service.ts';

/** What a service held when the agent began. */
export interface InitialState {
  /** Names it in the run's folder. */
  hash: string;
  /** Its tables, if it is a database. */
  tables: string[] | undefined;
}

/** Reads each service's state once for all the trials that start from it. */
export class InitialStates {
  readonly #keep: (state: State) => string;
  readonly #known = new Map<string, Promise<InitialState>>();

  /** `keep` stores a state, and gives its hash. */
  constructor(keep: (state: State) => string) {
    this.#keep = keep;
  }

  /** By service. Also takes the changes made so far, which are the work of set-up and not of the agent. */
  async of(task: string, services: ReadonlyMap<string, Service>): Promise<Record<string, InitialState>> {
    const entries = await Promise.all(
      [...services].map(async ([name, service]) => {
        const state = await this.#one([task, name], service).catch((error: unknown) => {
          if (codeOf(error) && tellsOfNoRoom(error)) throw error;
          throw new HarnessError(`the first snapshot of "${name}" failed: ${messageOf(error)}`);
        });
        return state ? [[name, state] as const] : [];
      }),
    );
    return Object.fromEntries(entries.flat());
  }

  async #one(owner: readonly string[], service: Service): Promise<InitialState | undefined> {
    // Set-up may differ between trials of one task, as when a service stamps its rows with the time.
    const setUp = await service.changes?.();
    if (!service.state) return undefined;
    const origin = JSON.stringify([owner, setUp]);
    const key = setUp?.length ? createHash('sha256').update(origin).digest('base64') : origin;
    const known =
      this.#known.get(key) ??
      service
        .state()
        .then((state) => ({ hash: this.#keep(state), tables: service.query && Object.keys(state) }));
    this.#known.set(key, known);
    // A reading that failed is no reason for later trials to fail.
    known.catch(() => this.#known.delete(key));
    return known;
  }
}
