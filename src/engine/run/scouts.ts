import { isAt } from '../../analysis/measure/cells.ts';
import type { CellKey, Trial, TrialKey } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import { showsTools } from '../../spec/services.ts';
import type { Spec } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';

/**
 * A fault may keep a tool inside the agent from running only if that tool calls no service, and only running it shows
 * that. So the first trial of each agent and task, a clean one as a rule, scouts for those with faults. Learning from
 * whichever trial ends first would make the faults depend on the concurrency.
 */
export class Scouts {
  readonly #needed: boolean;
  readonly #firstCell: CellKey | undefined;
  /** What each scout found, or null while it runs. */
  readonly #found = new Map<string, string[] | null>();

  /** `earlier` are the trials from before a resume. */
  constructor(
    spec: Pick<Spec, 'agents' | 'services'>,
    [firstCell]: readonly CellKey[],
    earlier: Iterable<Trial>,
  ) {
    this.#firstCell = firstCell;
    this.#needed =
      showsTools(spec) &&
      Object.values(traitsOf(spec.services)).some(({ abilities }) => abilities.includes('tool-calls'));
    for (const trial of earlier) this.learn(trial);
  }

  /** The trial as it is to run now, or undefined if it must wait. */
  release(planned: PlannedTrial): PlannedTrial | undefined {
    const { key } = planned;
    if (!this.#needed) return planned;
    if (this.#isScout(key)) {
      this.#found.set(pairOf(key), null);
      return planned;
    }
    const selfContained = key.lambda > 0 ? this.#found.get(pairOf(key)) : undefined;
    if (selfContained === null) return undefined;
    return selfContained?.length ? { ...planned, selfContained } : planned;
  }

  learn(trial: Trial): void {
    if (this.#isScout(trial)) this.#found.set(pairOf(trial), trial.selfContained ?? []);
  }

  #isScout(key: TrialKey): boolean {
    const cell = this.#firstCell;
    return key.repeat === 1 && cell !== undefined && isAt(key, cell.epsilon, cell.lambda);
  }
}

function pairOf({ agent, task }: TrialKey): string {
  return JSON.stringify([agent, task]);
}
