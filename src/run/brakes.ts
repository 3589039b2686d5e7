import { tasksIn } from '../core/cell-tasks.ts';
import type { RunHeader, RunRecord, Stop } from '../core/run.ts';
import { count } from '../core/text.ts';
import { milliseconds } from '../core/time.ts';
import type { Trial, Usage } from '../core/trial.ts';
import { totalUsage } from '../core/usage.ts';
import { settled } from '../gate/settled.ts';
import type { TrialRecord } from '../trial/run-trial.ts';

/** Sees each trial as it ends, and may say that no more should start. `running` counts those still under way. */
export type Brake = (record: TrialRecord, running: number) => Stop | undefined;

/** After this many errors and no graded trial, going on would only repeat them. */
const errorsToGiveUp = 20;

export function brokenSetUp(): Brake {
  let errors = 0;
  let graded = false;
  return ({ trial, fatal }) => {
    if (fatal) return { cause: 'broken', message: `Every trial would break the same way: ${fatal}` };
    graded ||= trial.outcome !== 'errored';
    if (graded || ++errors < errorsToGiveUp) return undefined;
    return { cause: 'broken', message: `The first ${errorsToGiveUp} trials all errored.` };
  };
}

/** Asked before each trial but the first, since a trial may have waited long for its turn. */
export function timeBudget(time: string | undefined, spentMs = 0): () => Stop | undefined {
  const deadline = performance.now() - spentMs + (time ? milliseconds(time) : Number.POSITIVE_INFINITY);
  return () =>
    performance.now() < deadline ? undefined : { cause: 'budget', message: `The budget of ${time} ran out.` };
}

/** `spentUsd` went on trials that this brake will not see. */
export function moneyBudget(usd: number | undefined, spentUsd = 0): Brake {
  const charge = purse(usd, 'trial', spentUsd);
  return ({ trial }, running) => {
    const bills = billsOf(trial);
    return usd === undefined || bills.length === 0 ? undefined : charge(totalUsage(bills).usd, running);
  };
}

export function billsOf(trial: Trial): Usage[] {
  return [...(calledAModel(trial) ? [trial.usage] : []), ...Object.values(trial.ownUsage ?? {})];
}

/** With no cost known after this many bills, a budget in dollars cannot be kept. */
const unpricedToGiveUp = 5;

/** Takes the cost of each piece of work as it ends, and may say that no more should start. */
export function purse(
  usd: number | undefined,
  piece: string,
  spentBefore = 0,
): (cost: number | null, running: number) => Stop | undefined {
  const seen = { spent: 0, priced: 0, unpriced: 0 };
  const stop = (message: string): Stop => ({ cause: 'budget', message });

  return (cost, running) => {
    if (usd === undefined) return undefined;
    seen.spent += cost ?? 0;
    seen[cost === null ? 'unpriced' : 'priced']++;
    if (seen.priced === 0) {
      return seen.unpriced < unpricedToGiveUp
        ? undefined
        : stop(
            `The budget of $${usd} cannot be kept: the cost of ${count(seen.unpriced, piece)} is unknown. Give the model "prices", or use a budget of time.`,
          );
    }
    // Those of unknown cost, those under way and the next are all reckoned at the mean, so as to stop short of the budget.
    const committed = seen.spent + (seen.spent / seen.priced) * (seen.unpriced + running + 1);
    return spentBefore + committed > usd ? stop(`The budget of $${usd} ran out.`) : undefined;
  };
}

/** A call that was refused cost nothing, and says nothing of what a trial costs. */
function calledAModel({ resources, usage }: Trial): boolean {
  return Boolean(resources.modelCalls) && usage.inputTokens !== 0;
}

/** Asks the gate, each time a round is complete, whether more trials could still change its verdict. */
export function untilDecided(
  header: RunHeader,
  trials: ReadonlyMap<string, Trial>,
  baseline: RunRecord | undefined,
): Brake {
  const { agents, cells, untilDecided: wanted } = header.design;
  const perRound = agents.length * cells.flatMap((key) => tasksIn(header.design, key)).length;
  const ended = new Map<number, number>();
  const tally = ({ repeat, condition }: Trial): boolean =>
    condition !== 'pinned' && ended.set(repeat, (ended.get(repeat) ?? 0) + 1).get(repeat) === perRound;
  for (const trial of trials.values()) tally(trial);

  return ({ trial }) =>
    wanted &&
    (trial.attempt > 1 || tally(trial)) &&
    settled({ header, trials: [...trials.values()] }, baseline)
      ? { cause: 'decided', message: 'The verdict is settled.' }
      : undefined;
}
