import type { Design } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import { type Lender, paidFor, replyGroupOf, type Trial } from '../../core/trial.ts';
import { realModelsOf } from '../../spec/services.ts';
import type { Spec } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { lendable } from './lending.ts';

/**
 * The trials of one agent, task, ε and repeat make a group. They run one after another, and each is lent the model
 * replies that the earlier ones paid for. Meanwhile, the trials of other groups go ahead.
 */
export class ReplyGroups {
  readonly #models: ReadonlySet<string>;
  readonly #stepsOf: (trial: Trial) => Iterable<Step>;
  /** By group: the trials that paid for some reply, in the order in which they ran. */
  readonly #payers = new Map<string, Trial[]>();
  readonly #running = new Set<string>();
  /** The trials whose group was running when their turn came. */
  readonly #waiting: PlannedTrial[] = [];

  /** `earlier` are the trials from before a resume. */
  constructor(
    spec: Spec,
    { sharesReplies }: Design,
    stepsOf: (trial: Trial) => Iterable<Step>,
    earlier: Iterable<Trial>,
  ) {
    this.#models = new Set(sharesReplies ? realModelsOf(spec) : []);
    this.#stepsOf = stepsOf;
    for (const trial of earlier) this.ended(trial);
  }

  /** The first trial that may start now, of those that wait and those that `pull` gives. */
  next(pull: () => PlannedTrial | undefined): PlannedTrial | undefined {
    if (this.#models.size === 0) return pull();
    const isFree = ({ key }: PlannedTrial): boolean => !this.#running.has(replyGroupOf(key) ?? '');
    const at = this.#waiting.findIndex(isFree);
    let planned = at < 0 ? pull() : this.#waiting.splice(at, 1)[0];
    for (; planned && !isFree(planned); planned = pull()) this.#waiting.push(planned);

    const group = planned && replyGroupOf(planned.key);
    if (!planned || !group) return planned;
    this.#running.add(group);
    return { ...planned, lenders: (this.#payers.get(group) ?? []).flatMap((trial) => this.#lender(trial)) };
  }

  ended(trial: Trial): void {
    const group = this.#models.size > 0 ? replyGroupOf(trial) : undefined;
    if (!group) return;
    this.#running.delete(group);
    if (paidFor(trial).modelCalls) this.#payers.set(group, [...(this.#payers.get(group) ?? []), trial]);
  }

  #lender(trial: Trial): Lender[] {
    try {
      return [{ trial: trial.id, steps: lendable(this.#stepsOf(trial), this.#models) }];
    } catch {
      // Steps that a power cut has damaged cost only the saving.
      return [];
    }
  }
}
