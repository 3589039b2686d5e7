import { seededRandom } from '../../core/random.ts';

/** All that decides which of a trial's calls meet a fault. */
export interface FaultSchedule {
  seed: number;
  task: string;
  repeat: number;
  /** The long-run share of eligible calls that meet a fault. */
  lambda: number;
  /** The chance that a call shares the state of the one before. 0 makes calls independent. */
  burstiness: number;
}

/**
 * The two-state Markov chain of one service in one trial. The draws leave out the agent, ε and λ, so two
 * agents meet the same schedule, and the bad steps at a lower λ are among those at a higher one.
 */
export class Chain<Choice extends { weight: number }> {
  readonly #schedule: FaultSchedule;
  readonly #service: string;
  #steps = 0;
  #current: Choice | undefined;

  constructor(schedule: FaultSchedule, service: string) {
    this.#schedule = schedule;
    this.#service = service;
  }

  /** Advances the chain by one call. Returns one of the choices if that call gets a fault. */
  step(choices: readonly Choice[]): Choice | undefined {
    const { seed, task, repeat, lambda, burstiness } = this.#schedule;
    if (lambda === 0) return undefined;
    const random = seededRandom('chain', seed, task, repeat, this.#service, ++this.#steps);
    const [u, v, w] = [random(), random(), random()];
    const keep = this.#steps > 1 && u < burstiness;
    if (!keep) this.#current = v < lambda ? byWeight(choices, w) : undefined;
    else if (this.#current && !choices.includes(this.#current)) this.#current = byWeight(choices, w);
    return this.#current;
  }
}

function byWeight<Choice extends { weight: number }>(
  choices: readonly Choice[],
  draw: number,
): Choice | undefined {
  let left = draw * choices.reduce((sum, { weight }) => sum + weight, 0);
  for (const choice of choices) {
    left -= choice.weight;
    if (left < 0) return choice;
  }
  return choices.at(-1);
}
