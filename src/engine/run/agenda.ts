import { earlierRun } from '../../analysis/gate/earlier-run.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { InputError } from '../../core/errors.ts';
import type { Run, RunHeader } from '../../core/run.ts';
import { count, dollars } from '../../core/text.ts';
import { replyGroupOf, type Trial } from '../../core/trial.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Batch, partsOf } from '../plan/fit.ts';
import { pilotOf } from '../plan/pilot.ts';
import type { Plan } from '../plan/plan.ts';
import { type PlannedTrial, plannedCount, planTrials } from '../plan/trials.ts';
import type { Scheduler } from '../scheduler/scheduler.ts';
import { type ConsentOptions, trialsWithoutConsent } from '../scheduler/stop-conditions.ts';
import { affordable, type Budget, budgetName, fitText, type Outlook, priceText, probeText } from './quote.ts';
import { RetiringCells } from './retiring-cells.ts';

export interface AgendaOptions extends ConsentOptions {
  /** The run that the gate will compare this one with. It affects when `untilDecided` may stop. */
  baseline?: Run;
  /** Gets the run's price, and what its budget covers, once the pilot has shown them. */
  onNotice?(text: string): void;
}

/** Gives the next trial, or undefined if there is none for now. */
type Stage = () => PlannedTrial | undefined;

interface Sweep {
  loaded: LoadedSpec;
  plan: Plan;
  header: RunHeader;
  dir: string;
}

/** A plan that needs under this share of the budget is run in one go. */
const safeShare = 0.5;

/** Which of a sweep's trials run, and in what order: a pilot for the price, then what the budget and the gate call for. */
export class Agenda {
  readonly #sweep: Sweep;
  readonly #scheduler: Scheduler;
  readonly #options: AgendaOptions;
  readonly #done: Trial[];
  /** The ids of the trials that are done or under way. */
  readonly #taken: Set<string>;
  #cells: RetiringCells<PlannedTrial> | undefined;

  /** `done` are the trials from before a resume that stand. */
  constructor(sweep: Sweep, done: Iterable<Trial>, scheduler: Scheduler, options: AgendaOptions) {
    this.#sweep = sweep;
    this.#scheduler = scheduler;
    this.#options = options;
    this.#done = [...done];
    this.#taken = new Set(this.#done.map(({ id }) => id));
  }

  learn(trial: Trial): void {
    this.#done.push(trial);
    this.#cells?.learn(trial);
  }

  /** Each stage must have ended before the next is asked for. */
  async *stages(): AsyncGenerator<Stage> {
    const { loaded, plan } = this.#sweep;
    const { design } = plan;
    const { budget } = loaded.spec;
    if (plan.metered || budget) {
      const pilot = pilotOf(design);
      // A run that has got past its pilot was agreed to.
      const isAgreed = this.#done.length > plannedCount(pilot);
      if (!isAgreed) yield this.#stageOf([pilot]);
      if (this.#scheduler.stopped || this.#done.length >= plan.trials) return;
      await this.#announce(budget, isAgreed);
    }
    if (design.untilDecided) yield this.#untilDecided();
    else if (budget) yield* this.#within(budget);
    else yield this.#stageOf([design]);
  }

  async #announce(budget: Budget | undefined, isAgreed: boolean): Promise<void> {
    const { plan, dir } = this.#sweep;
    const { yes, confirm, onNotice } = this.#options;
    const outlook = this.#outlook();
    const soFar = `${count(this.#done.length, 'trial')}${outlook.spent.usd > 0 ? ` and ${dollars(outlook.spent.usd)}` : ''}`;
    const price = [
      `The run is priced from its first ${soFar}.`,
      priceText(outlook),
      ...probeText(outlook, budget),
    ].join(' ');
    const fitted = budget && affordable(outlook, budget);
    if (plan.metered || fitted?.isWhole === false) onNotice?.(price);
    if (fitted && !fitted.isWhole) onNotice?.(fitText(outlook, budget, fitted.batches).join('\n  '));

    if (budget || isAgreed || yes || plan.trials <= trialsWithoutConsent) return;
    const rest = `the other ${count(plan.trials - this.#done.length, 'trial')} on a real model`;
    if ((await confirm?.(`Run ${rest}?`)) || this.#scheduler.stopped) return;
    throw new InputError(
      `${rest} need your consent, so only the pilot ran. ${onNotice ? '' : `${price} `}Give the spec a "budget", add --yes, or run fewer with --quick or --trials. To go on from the pilot: seatrial run --resume ${dir} --yes`,
    );
  }

  /** Runs half of what fits and then fits again, so that the last round is chosen on the best estimate. */
  *#within(budget: Budget): Generator<Stage> {
    const { design } = this.#sweep.plan;
    const { conditions, progress } = this.#scheduler;
    while (!this.#scheduler.stopped) {
      const { batches, isWhole } = affordable(this.#outlook(), budget);
      progress.planned = this.#done.length + sum(batches.map(({ trials }) => trials));
      this.#scheduler.reportProgress();
      if (isWhole && sum(batches.map(({ share }) => share)) < safeShare) return yield this.#stageOf([design]);
      if (batches.length === 0) {
        conditions.stop ??= { cause: 'budget', message: `${budgetName(budget)} covers no further round.` };
        return;
      }
      yield this.#stageOf(partsOf(design, firstHalf(batches)));
    }
  }

  #untilDecided(): Stage {
    const { loaded, plan, header } = this.#sweep;
    const { design } = plan;
    const { baseline } = this.#options;
    const pinned = this.#stageOf([{ ...design, tasks: [], cells: [] }]);
    const cells = new RetiringCells(
      { header, trials: this.#done },
      (record) => baseline && earlierRun(record, baseline),
      (agent, key) =>
        planTrials(loaded, { ...design, agents: [agent], cells: [key], pinned: [] }, this.#taken),
    );
    this.#cells = cells;
    return () => pinned() ?? cells.next();
  }

  #stageOf(parts: readonly Plan['design'][]): Stage {
    const [{ loaded }, taken] = [this.#sweep, this.#taken];
    const trials = (function* () {
      for (const part of parts) yield* planTrials(loaded, part, taken);
    })();
    return () => {
      const { value, done } = trials.next();
      if (done) return undefined;
      taken.add(value.key.id);
      return value;
    };
  }

  #outlook(): Outlook {
    const { conditions, capacity, idleMs } = this.#scheduler;
    const [done, { spent }] = [this.#done, conditions];
    const { design } = this.#sweep.plan;
    // A pilot may be too small to fill every place, and trials that share replies run one after another.
    const width = new Set(done.map((trial) => (design.sharesReplies && replyGroupOf(trial)) || trial.id))
      .size;
    const filled = Math.min(1, width / Math.max(1, capacity));
    const msPerTrial = (Math.max(0, spent.ms - idleMs) / Math.max(1, done.length)) * filled;
    return { design, sample: done, done, spent, msPerTrial };
  }
}

function firstHalf(batches: readonly Batch[]): Batch[] {
  let share = 0;
  return batches.filter((batch, at) => {
    share += batch.share;
    return at === 0 || share <= safeShare;
  });
}
