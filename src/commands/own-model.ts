import { BudgetError, InputError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Model, ModelRole } from '../core/own-model.ts';
import type { Stop } from '../core/run.ts';
import type { Redact } from '../core/secrets.ts';
import { placeholdersIn } from '../core/template.ts';
import { noUsage, type Usage } from '../core/usage.ts';
import { moneyBudget, timeBudget } from '../engine/scheduler/stop-conditions.ts';
import { ModelBill } from '../engine/trial/model-bill.ts';
import { openModels } from '../env/services/model/own/open.ts';
import { redactorOf } from '../spec/secrets.ts';
import type { LoadedSpec, Spec } from '../spec/spec.ts';

/** One of the spec's `models`, for a command that runs no trial and so needs no other key. `remedy` is the advice given when the budget runs out. */
export async function ownModel(
  { spec, dir, placeOf }: LoadedSpec,
  role: ModelRole,
  remedy: string,
): Promise<{ model: Model; redact: Redact; usage(): Usage }> {
  const options = spec.models?.[role];
  const unset = placeholdersIn((options ?? null) as Json).find(
    ({ name }) => !process.env[name.slice('env.'.length)],
  );
  if (unset)
    throw new InputError(
      `the ${role} model reads \${${unset.name}}, which is not set.`,
      placeOf(['models', role]),
    );
  const bill = new ModelBill(await openModels({ [role]: options }, dir, placeOf));
  const model = bill.models[role];
  if (!model) {
    throw new InputError(
      `the spec has no ${role} model. Add one, as in: models: { ${role}: { upstream: http://localhost:11434/v1, model: NAME } }`,
      placeOf(['models']),
    );
  }
  return {
    model: withBudget(spec.budget, model, remedy),
    redact: redactorOf(spec),
    usage: () => bill.summary().ownUsage?.[role] ?? noUsage,
  };
}

/** The model, which refuses any question once the budget is spent. */
function withBudget(budget: Spec['budget'], model: Model, remedy: string): Model {
  const charge = moneyBudget(budget?.usd, 'question');
  const overTime = timeBudget(budget?.time);
  let stop: Stop | undefined;
  let running = 0;
  return {
    name: model.name,
    async ask(question) {
      stop ??= overTime();
      if (stop) throw new BudgetError(`${stop.message} ${remedy}`);
      running++;
      const reply = await model.ask(question).finally(() => running--);
      stop ??= charge(reply.usage.usd, running);
      return reply;
    },
  };
}

/** Works through the items, `concurrency` at a time. After a rejection, it waits for the running ones and rejects. */
export async function inParallel<Item>(
  items: readonly Item[],
  concurrency: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const waiting = items.toReversed();
  async function worker(): Promise<void> {
    try {
      for (let item = waiting.pop(); item !== undefined; item = waiting.pop()) await work(item);
    } finally {
      waiting.length = 0;
    }
  }
  const all = Array.from({ length: concurrency }, worker);
  await Promise.all(all).finally(() => Promise.allSettled(all));
}

/** Refuses any of these flags that is not a whole number from 1. */
export function requireCounts(flags: Record<string, number>): void {
  for (const [flag, value] of Object.entries(flags))
    if (!Number.isInteger(value) || value < 1)
      throw new InputError(`--${flag} must be a whole number from 1.`);
}
