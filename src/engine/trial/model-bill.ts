import { type Expense, ModelError, type ModelRole, type Models } from '../../core/own-model.ts';
import type { Trial } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';

/** Seatrial's own models as one trial uses them, and what that has cost. */
export class ModelBill {
  readonly models: Models = {};
  /** Why no other trial could use one of the models either, if so. */
  fatal: string | undefined;
  readonly #spent: Partial<Record<Expense, Usage>> = {};

  constructor(models: Models) {
    for (const role of Object.keys(models) as ModelRole[]) {
      const model = models[role];
      if (!model) continue;
      this.models[role] = {
        name: model.name,
        ask: async (question) => {
          const reply = await model.ask(question).catch((error: unknown) => {
            if (error instanceof ModelError && error.fatal) this.fatal ??= error.message;
            throw error;
          });
          this.add(role, reply.usage);
          return reply;
        },
      };
    }
  }

  add(role: Expense, usage: Usage): void {
    const before = this.#spent[role];
    this.#spent[role] = before ? totalUsage([before, usage]) : usage;
  }

  /** Nothing, if no model was asked. */
  summary(): Pick<Trial, 'ownUsage'> {
    return Object.keys(this.#spent).length > 0 ? { ownUsage: this.#spent } : {};
  }
}
