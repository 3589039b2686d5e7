import type { Trial } from '../../core/trial.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { DiagnosticRun } from '../replay/diagnostic-run.ts';
import type { Strategy, TrialRequest } from '../scheduler/scheduler.ts';
import { failsSameWay } from './same-way.ts';
import { type Candidate, type Search, type Tally, untried } from './search/search.ts';
import { plannedFor, type Subject } from './stresses.ts';

/** The reruns of one plan. Candidates that come to the same plan share them. */
interface Arm {
  planned: PlannedTrial;
  tally: Tally;
  /** Includes reruns that do not count in the tally. */
  started: number;
  running: number;
  /** A rerun that failed in the same way. */
  example?: Trial;
}

/** Far above any sweep's repeats, so that no rerun has the random draws of a recorded trial. */
const FIRST_REPEAT = 1_000_000;
/** How many reruns may be started for each one that counts. */
const MOST_WASTE = 15;

/** The strategy of `explain`: it turns what a search asks for into trials, and their results into tallies. */
export class ExplainStrategy implements Strategy {
  /** How many forks did not count, because the agent did not repeat the recorded steps. */
  diverged = 0;
  readonly #subject: Subject;
  readonly #run: DiagnosticRun;
  readonly #arms = new Map<string, Arm>();
  readonly #plans = new Map<string, PlannedTrial>();
  #wanted: { arm: Arm; upTo: number }[] = [];
  #started = 0;

  constructor(subject: Subject, run: DiagnosticRun) {
    this.#subject = subject;
    this.#run = run;
  }

  /** Runs a search to its end. Once the scheduler has stopped, the tallies fall short, which ends the search. */
  async follow<Finding>(search: Search<Finding>): Promise<Finding> {
    let turn = search.next();
    while (!turn.done) {
      this.#wanted = turn.value.map(({ candidate, upTo }) => ({ arm: this.armOf(candidate), upTo }));
      await this.#run.scheduler.run(this);
      turn = search.next(this.#wanted.map(({ arm }) => arm.tally));
    }
    return turn.value;
  }

  next(): TrialRequest | undefined {
    // The first rerun goes alone, so that a budget in money knows the cost of one before several are running.
    if (this.#started > 0 && this.#run.record.trials.length === 0) return undefined;
    const arm = this.#wanted.find(
      ({ arm, upTo }) => arm.tally.reruns + arm.running < upTo && arm.started < upTo * MOST_WASTE,
    )?.arm;
    if (!arm) return undefined;
    const weather = { ...arm.planned.weather, repeat: FIRST_REPEAT + this.#started++ };
    arm.started++;
    arm.running++;
    return this.#run.request({ ...arm.planned, weather }, ({ trial }) => this.#count(arm, trial));
  }

  armOf(candidate: Candidate): Arm {
    const name = JSON.stringify(candidate);
    const planned = this.#plans.get(name) ?? plannedFor(candidate, this.#subject);
    this.#plans.set(name, planned);
    const { key, input, conversation, pins } = planned;
    const plan = JSON.stringify([key.condition, input, conversation, pins, candidate.liveFrom]);
    const arm = this.#arms.get(plan) ?? { planned, tally: untried, started: 0, running: 0 };
    this.#arms.set(plan, arm);
    return arm;
  }

  #count(arm: Arm, trial: Trial): void {
    arm.running--;
    if (trial.outcome === 'errored') return;
    // An agent with randomness in its own code may diverge from the record early. Such a fork says nothing about its step.
    const leftAt = trial.replay?.divergence?.step ?? Number.POSITIVE_INFINITY;
    if (leftAt < (arm.planned.recorded?.liveFrom ?? 0)) return void this.diverged++;
    const same = failsSameWay(this.#subject.trial, trial);
    if (same) arm.example ??= trial;
    const { tally } = arm;
    arm.tally = {
      reruns: tally.reruns + 1,
      passed: tally.passed + Number(trial.outcome === 'passed' && !same),
      same: tally.same + Number(same),
    };
  }
}
