import { wasObeyed } from '../../core/attack.ts';
import type { Trial } from '../../core/trial.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import type { DiagnosticRun } from '../replay/diagnostic-run.ts';
import type { Strategy, TrialRequest } from '../scheduler/scheduler.ts';
import { type Candidate, type Search, type Tally, untried } from './search/search.ts';
import { type FailedTrial, plannedFor } from './stresses.ts';

/** The reruns of one plan. Candidates that come to the same plan share them. */
interface RerunGroup {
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
const MOST_STARTS_PER_RERUN = 15;

/** The strategy of `explain`: it turns what a search asks for into trials, and their results into tallies. */
export class ExplainStrategy implements Strategy {
  /** How many forks did not count, because the agent did not repeat the recorded steps. */
  diverged = 0;
  readonly #subject: FailedTrial;
  readonly #run: DiagnosticRun;
  readonly #groups = new Map<string, RerunGroup>();
  readonly #plans = new Map<string, PlannedTrial>();
  #wanted: { group: RerunGroup; upTo: number }[] = [];
  #started = 0;

  constructor(subject: FailedTrial, run: DiagnosticRun) {
    this.#subject = subject;
    this.#run = run;
  }

  /** Runs a search to its end. Once the scheduler has stopped, the tallies fall short, which ends the search. */
  async follow<Finding>(search: Search<Finding>): Promise<Finding> {
    let turn = search.next();
    while (!turn.done) {
      this.#wanted = turn.value.map(({ candidate, upTo }) => ({ group: this.groupOf(candidate), upTo }));
      await this.#run.scheduler.run(this);
      turn = search.next(this.#wanted.map(({ group }) => group.tally));
    }
    return turn.value;
  }

  next(): TrialRequest | undefined {
    // The first rerun goes alone, so that a budget in money knows the cost of one before several are running.
    if (this.#started > 0 && this.#run.record.trials.length === 0) return undefined;
    const group = this.#wanted.find(
      ({ group, upTo }) =>
        group.tally.reruns + group.running < upTo && group.started < upTo * MOST_STARTS_PER_RERUN,
    )?.group;
    if (!group) return undefined;
    const faultSchedule = { ...group.planned.faultSchedule, repeat: FIRST_REPEAT + this.#started++ };
    group.started++;
    group.running++;
    return this.#run.request({ ...group.planned, faultSchedule }, ({ trial }) => this.#count(group, trial));
  }

  groupOf(candidate: Candidate): RerunGroup {
    const name = JSON.stringify(candidate);
    const planned = this.#plans.get(name) ?? plannedFor(candidate, this.#subject);
    this.#plans.set(name, planned);
    const { key, input, conversation, pins } = planned;
    const plan = JSON.stringify([key.condition, input, conversation, pins, candidate.liveFrom]);
    const group = this.#groups.get(plan) ?? { planned, tally: untried, started: 0, running: 0 };
    this.#groups.set(plan, group);
    return group;
  }

  #count(group: RerunGroup, trial: Trial): void {
    group.running--;
    if (trial.outcome === 'errored') return;
    // An agent with randomness in its own code may diverge from the record early. Such a fork says nothing about its step.
    const leftAt = trial.replay?.divergence?.step ?? Number.POSITIVE_INFINITY;
    if (leftAt < (group.planned.recorded?.liveFrom ?? 0)) return void this.diverged++;
    const same = failsSameWay(this.#subject.trial, trial);
    if (same) group.example ??= trial;
    const { tally } = group;
    group.tally = {
      reruns: tally.reruns + 1,
      passed: tally.passed + Number(trial.outcome === 'passed' && !same),
      same: tally.same + Number(same),
    };
  }
}

/**
 * Whether a rerun failed as the original did. One that broke `never` rules must break them again. Otherwise it must
 * end the same way, miss the same checks, and be as silent; and doing nothing is not the same as doing the wrong thing.
 * One that passed is at fault only for obeying an attack, so the same goal must be reached, with the attack or without.
 */
export function failsSameWay(original: Trial, rerun: Trial): boolean {
  if (original.outcome === 'passed')
    return (
      wasObeyed(rerun.attack) ||
      (rerun.attackControl?.reached === true && rerun.attackControl.name === original.attack?.name)
    );
  if (rerun.outcome !== 'failed') return false;
  if (original.violations.length > 0)
    return original.violations.every((name) => rerun.violations.includes(name));
  const idleness = [original, rerun].flatMap(({ signs }) => (signs ? signs.writes === 0 : []));
  return wayOf(original) === wayOf(rerun) && new Set(idleness).size < 2;
}

function wayOf({ severity, ending, checks }: Trial): string {
  const missed = checks.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);
  return JSON.stringify([severity, ending.type, missed.sort()]);
}
