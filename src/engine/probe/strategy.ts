import { sum } from '../../analysis/measure/arithmetic.ts';
import { decide, type ProbeCell } from '../../analysis/measure/probe/cells.ts';
import { oddsFor } from '../../analysis/measure/probe/decision.ts';
import type { Agenda, ProbeMark } from '../../core/probe.ts';
import { seededRandom } from '../../core/random.ts';
import type { Step } from '../../core/step.ts';
import { count } from '../../core/text.ts';
import type { Trial, TrialKey } from '../../core/trial.ts';
import { faultsToProbe } from '../../spec/faults.ts';
import type { Task } from '../../spec/spec.ts';
import { type PlannedTrial, planTrial } from '../plan/trials.ts';
import type { DiagnosticRun } from '../replay/diagnostic-run.ts';
import { plannedOf } from '../replay/replan.ts';
import type { Scheduler, Strategy, TrialRequest } from '../scheduler/scheduler.ts';
import { type ConsentOptions, trialsWithoutConsent } from '../scheduler/stop-conditions.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { callsToProbe, courseOf, firingOf, recoveryIn, stepOf } from './agenda.ts';

/** How many trials without faults a task gets, before it is reported as never passing. */
const MOST_CLEAN = 10;
const MOST_ERRORS = 3;
/** A fault that is still undecided after this many trials waits for the untried ones. On a flaky model it may take 72. */
const LONGEST_QUICK_PROOF = 16;

/** A trial that was asked for. `trial` is set once it has ended. */
interface Pending {
  trial?: Trial;
}

/** One question of a probe, such as whether one fault breaks one call. It yields the trials that it must wait for. */
type Search = AsyncGenerator<readonly Pending[], void, void>;

type Fork = Omit<NonNullable<ProbeMark['fork']>, 'firing'>;

function placeOf({ agent, task, repeat }: TrialKey, fork: Fork | undefined): string {
  return JSON.stringify([agent, task, repeat, fork?.of, fork?.step, fork?.fault]);
}

/** The strategy of `probe`. */
export class ProbeStrategy implements Strategy {
  readonly #run: DiagnosticRun;
  readonly #budget: ProbeBudget;
  readonly #depth: number;
  readonly #tries: number;
  /** By parent and step, since the faults of one call share them. */
  readonly #controls = new Map<string, Pending[]>();
  readonly #requests: TrialRequest[] = [];
  /** The searches that have begun and not ended, with what each waits for. */
  readonly #open = new Map<Search, readonly Pending[]>();
  #unopened: Search[] = [];
  /** The trials from before a resume, by `placeOf`. */
  readonly #earlier: Map<string, Trial>;

  constructor(run: DiagnosticRun, budget: ProbeBudget, { depth, tries }: { depth: number; tries: number }) {
    this.#run = run;
    this.#budget = budget;
    this.#depth = depth;
    this.#tries = tries;
    this.#earlier = new Map(run.record.trials.map((trial) => [placeOf(trial, trial.probe?.fork), trial]));
  }

  /** Runs the searches. Earlier ones go first, so a budget is spent on them. */
  follow(searches: readonly Search[]): Promise<void> {
    this.#unopened = searches.toReversed();
    return this.#run.scheduler.run(this);
  }

  next(): TrialRequest | Promise<void> | undefined {
    if (this.#requests.length > 0) return this.#requests.shift();
    const ready = [...this.#open].filter(([, awaited]) => awaited.every(({ trial }) => trial));
    const [quick] = ready.find(([, awaited]) => awaited.length <= LONGEST_QUICK_PROOF) ?? [];
    const search = quick ?? this.#unopened.pop() ?? ready[0]?.[0];
    return search?.next().then(({ done, value }) => {
      if (done) this.#open.delete(search);
      else this.#open.set(search, value);
    });
  }

  /** Runs a task with no fault until it passes. The caller has reserved the first trial. */
  async *findPass(agent: string, task: Task, isHopeless = false): Search {
    const { seed, tasks } = this.#run.record.header.design;
    const cell = { epsilon: 0, lambda: 0, condition: 'plain' as const };
    for (let repeat = 1, errors = 0; repeat <= MOST_CLEAN && errors < MOST_ERRORS; repeat++) {
      if (repeat > 1) await this.#budget.reserve(1);
      const key = { id: '', agent, task: task.id, ...cell, repeat };
      const planned = planTrial(this.#run.loaded, task, key, seed ?? 0);
      const pending = this.#request(
        { ...planned, pins: [], survey: true },
        undefined,
        ({ trial, steps }) => ({
          probe:
            trial.outcome === 'passed' ? { agenda: this.#agenda(steps, steps, oddsFor(tasks.length)) } : {},
        }),
      );
      yield [pending];
      if (pending.trial?.outcome === 'passed' || isHopeless) return;
      if (pending.trial?.outcome === 'errored') errors++;
    }
  }

  /** Tries a cell's fault until there is a decision. The caller has reserved its first `tries` trials. */
  async *settle(cell: ProbeCell): Search {
    const steps = await this.#run.record.steps(cell.parent);
    const place = `${cell.parent.id} ${cell.call.step}`;
    const shared = this.#controls.get(place) ?? [];
    this.#controls.set(place, shared);
    const own: Pending[] = [];
    const grow = async (series: Pending[], size: number): Promise<Pending[]> => {
      const isControl = series === shared;
      while (series.length < size) {
        if (isControl || series.length >= cell.agenda.tries) await this.#budget.reserve(1);
        series.push(this.#fork(cell, steps, series.length + 1, isControl));
      }
      return series.slice(0, size);
    };
    const trialsOf = (series: Pending[]): Trial[] => series.flatMap(({ trial }) => trial ?? []);

    for (let decision = decide({ faulted: [], controls: [] }, cell); decision.status === 'open'; ) {
      const faulted = await grow(own, decision.faulted);
      const controls = await grow(shared, decision.controls);
      yield [...faulted, ...controls];
      decision = decide({ faulted: trialsOf(faulted), controls: trialsOf(controls) }, cell);
    }
  }

  #request(
    planned: PlannedTrial,
    fork: Fork | undefined,
    annotate: (record: TrialRecord) => Partial<Trial>,
  ): Pending {
    const pending: Pending = { trial: this.#earlier.get(placeOf(planned.key, fork)) };
    if (pending.trial) {
      this.#run.scheduler.progress[pending.trial.outcome]++;
      return pending;
    }
    const onSaved = ({ trial }: TrialRecord): void => {
      pending.trial = trial;
    };
    this.#requests.push(this.#run.request(planned, onSaved, annotate));
    return pending;
  }

  #fork(cell: ProbeCell, steps: Step[], repeat: number, isControl: boolean): Pending {
    const { parent, call, label, pin, after, agenda } = cell;
    const fault = isControl ? null : label;
    const place = { of: parent.id, step: call.step, fault };
    const earlier = after ? [after.pin] : [];
    const goesDeeper = !isControl && !after && this.#depth > 1;
    const { key, faultSchedule, ...rest } = plannedOf(this.#run.loaded, this.#run.record, parent);
    // With the parent's seed, a scripted model would make the same mistake in a fork, its control and every other cell.
    const seed = Math.floor(seededRandom('probe', faultSchedule.seed, call.step, fault ?? '')() * 2 ** 31);
    const planned: PlannedTrial = {
      ...rest,
      key: { ...key, repeat },
      faultSchedule: { ...faultSchedule, seed, repeat },
      pins: isControl ? earlier : [...earlier, pin],
      // The first try only asks whether the fault changes anything. Proof of harm needs the model's own choices.
      recorded: {
        steps,
        liveFrom: call.step,
        resendsShared: true,
        reusesReplies: !isControl && repeat === 1,
      },
      survey: goesDeeper,
    };

    const mark = ({ trial, steps: made }: TrialRecord): { probe: ProbeMark } => {
      const inPlace = earlier.every((each) => firingOf(each, made) === 'fired');
      const firing = !inPlace ? 'missed' : isControl ? 'fired' : firingOf(pin, made);
      const fork = { ...place, firing };
      const struck = goesDeeper && firing === 'fired' && trial.outcome === 'passed' && stepOf(pin, made);
      if (!struck) return { probe: { fork } };
      const recovery = recoveryIn(made, struck, steps, call.step);
      const course = courseOf(struck, recovery, made);
      return { probe: { fork, agenda: { ...this.#agenda(recovery, made, agenda.odds), course } } };
    };
    return this.#request(planned, place, mark);
  }

  /** `odds` is what one cell alone would need here. The cells share its chance of false blame. */
  #agenda(chosen: readonly Step[], steps: readonly Step[], odds: number): Agenda {
    const { spec, kinds } = this.#run.loaded;
    const calls = callsToProbe(chosen, steps, faultsToProbe(spec, kinds.faults));
    return { calls, tries: this.#tries, odds: odds * sum(calls.map(({ faults }) => faults.length)) };
  }
}

/** A probe's size is not known at its start. This counts trials as they are planned, and asks the user once there are many. */
export class ProbeBudget {
  readonly #scheduler: Scheduler;
  readonly #confirm: ConsentOptions['confirm'];
  #agreed: boolean | undefined;

  constructor(scheduler: Scheduler, needsConsent: boolean, { yes, confirm }: ConsentOptions) {
    this.#scheduler = scheduler;
    this.#confirm = confirm;
    if (!needsConsent || yes) this.#agreed = true;
  }

  /** Adds trials to the plan. If the user does not agree to that many, it stops the scheduler and returns false. */
  async reserve(trials: number): Promise<boolean> {
    const { progress, conditions } = this.#scheduler;
    progress.planned += trials;
    const what = `${count(progress.planned, 'trial')} or more on a real model`;
    if (progress.planned > trialsWithoutConsent)
      this.#agreed ??= (await this.#confirm?.(`Run ${what}?`)) ?? false;
    if (this.#agreed === false) {
      conditions.stop ??= {
        cause: 'budget',
        message: `${what} may cost real money. Give the spec a "budget", add --yes to go ahead, or probe less with --task or --agent.`,
      };
      return false;
    }
    this.#scheduler.reportProgress();
    return true;
  }
}
