import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '../../core/diagnostic.ts';
import { HarnessError } from '../../core/errors.ts';
import { sharedStateOf } from '../../spec/services.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { asControl, checksOf, type RoleCheck } from './idle.ts';
import { type CheckedPart, checkedPart, traitsIn } from './start-state.ts';
import { type TrialStart, withServices } from './trial-context.ts';

interface FreshState {
  planned: PlannedTrial;
  parts: CheckedPart[];
}

/**
 * Finds a service that starts afresh for each trial and yet keeps its state, as in a file under /tmp. Each task's `http`
 * checks are put to fresh services before its first trial, and again after its first pass. They are not asked inside a
 * trial, since a service may count its requests.
 */
export class CarryOver {
  readonly #before = new Map<string, Promise<FreshState | undefined>>();
  readonly #found = new Map<string, Promise<Diagnostic[]>>();

  /** Every trial of the task waits for this, since it could change what is read. */
  async before(start: TrialStart): Promise<void> {
    const { task, recorded } = start.planned;
    if (recorded) return;
    const known = this.#before.get(task.id);
    if (known) return void (await known);
    if (ownServiceChecks(start).length === 0) return;
    const reading = freshState(start);
    this.#before.set(
      task.id,
      reading.catch(() => void this.#before.delete(task.id)),
    );
    await reading;
  }

  /** Call it when a trial has passed, and its slot is free again. */
  async afterPass(start: TrialStart): Promise<Diagnostic[]> {
    const { task, recorded } = start.planned;
    const before = recorded ? undefined : await this.#before.get(task.id);
    if (!before) return [];
    const found =
      this.#found.get(task.id) ??
      // The same plan, so that a service's seeded draws are the same.
      freshState({ ...start, planned: before.planned }).then(
        (after) => differences(before, after, start),
        (error: unknown) => {
          this.#found.delete(task.id);
          if (error instanceof HarnessError) return [];
          throw error;
        },
      );
    this.#found.set(task.id, found);
    return found;
  }
}

function ownServiceChecks(start: TrialStart): RoleCheck[] {
  return checksOf(start).filter(
    ({ role, check }) =>
      role === 'expect' && 'http' in check && sharedStateOf(check, traitsIn(start.run)) === undefined,
  );
}

function freshState(start: TrialStart): Promise<FreshState> {
  return withServices(asControl(start), async (context) => {
    const parts: CheckedPart[] = [];
    for (const each of ownServiceChecks(start)) parts.push(await checkedPart(each, context));
    if (start.signal.aborted) throw new HarnessError('the trial was stopped');
    return { planned: start.planned, parts };
  });
}

function differences(before: FreshState, after: FreshState, start: TrialStart): Diagnostic[] {
  const { id: task } = start.planned.task;
  const only = start.run.services.find(({ traits }) => traits.abilities.includes('get'))?.name;
  return ownServiceChecks(start).flatMap(({ check }, at): Diagnostic[] => {
    const parts = [before.parts[at], after.parts[at]];
    if (parts.some((part) => part?.outcome === 'errored') || isDeepStrictEqual(parts[0], parts[1])) return [];
    const service = check.service ?? only ?? check.name;
    return [
      {
        code: 'start-state-differs',
        subject: service,
        message: `Service "${service}" started with other state after a trial of task "${task}" than before it, so one trial's work can pass another.`,
        next: 'Have it keep its state in memory or under ${trial.dir}.',
        doubts: [{ task }],
      },
    ];
  });
}
