// Controls put a task's checks to services that no agent has touched. They find a task that cannot fail, and state that
// one trial leaves for the next.

import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '../../core/diagnostic.ts';
import { digest } from '../../core/digest.ts';
import { HarnessError } from '../../core/errors.ts';
import { type Json, mapValues } from '../../core/json.ts';
import { extended, placeholdersIn } from '../../core/template.ts';
import type { CheckResult, Outcome, Trial } from '../../core/trial.ts';
import type { Traits } from '../../env/services/service-kind.ts';
import type { CheckKind } from '../../grade/checks/check.ts';
import { kindOf } from '../../grade/checks/check.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { matcherOf } from '../../grade/checks/matchers.ts';
import { sharedStateOf } from '../../spec/services.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { checksOf, idleEvidence } from './checks.ts';
import {
  environmentFor,
  type RoleCheck,
  type RunContext,
  readInitialState,
  startEnvironment,
  stopTrial,
  type TrialContext,
  type TrialStart,
  withServices,
} from './context.ts';

/** The controls of one run. Each task is tried once, in the slot of its first trial. A replay has none. */
export class Controls {
  readonly #idle = new Map<string, Promise<Outcome>>();
  readonly #firstStates = new Map<string, Promise<FreshState | undefined>>();
  readonly #carriedOver = new Map<string, Promise<Diagnostic[]>>();

  /** Resolves once the slot is free for the trial. Call what it gives when the trial has stopped, to add the findings. */
  async before(start: TrialStart): Promise<(trial: Trial) => Promise<void>> {
    const { task, recorded } = start.planned;
    if (recorded) return async () => {};
    await this.#readFirstState(start);
    // If another slot runs the idle control, this trial need not wait for it.
    const expectsWork = !(task.nothingToDo ?? start.run.spec.nothingToDo);
    const idle = expectsWork
      ? (this.#idle.get(task.id) ?? Promise.resolve(await this.#tryIdle(start)))
      : undefined;
    return async (trial) => {
      const outcome = await idle;
      if (outcome === 'passed' || outcome === 'errored') trial.idle = outcome;
      const found = trial.outcome === 'passed' ? await this.#findCarryOver(start) : [];
      if (found.length > 0) trial.diagnostics = [...(trial.diagnostics ?? []), ...found];
    };
  }

  /** Grades an agent that does nothing. It is `errored` if that showed nothing, and the task's next trial tries again. */
  async #tryIdle(start: TrialStart): Promise<Outcome> {
    const { id } = start.planned.task;
    const grading = gradeIdle(asControl(start));
    const outcome = grading
      .catch((): Outcome => 'errored')
      .then((graded) => {
        if (graded !== 'errored' && !start.signal.aborted) return graded;
        this.#idle.delete(id);
        return 'errored';
      });
    this.#idle.set(id, outcome);
    // A service that does not start here would not start for the trial either, so the trial errors without a second wait.
    await grading;
    return outcome;
  }

  /** Every trial of the task waits for this, since a trial could change what is read. */
  async #readFirstState(start: TrialStart): Promise<void> {
    const { id } = start.planned.task;
    const known = this.#firstStates.get(id);
    if (known) return void (await known);
    if (ownServiceChecks(start).length === 0) return;
    const reading = freshState(start);
    this.#firstStates.set(
      id,
      reading.catch(() => void this.#firstStates.delete(id)),
    );
    await reading;
  }

  /**
   * Finds a service that starts afresh for each trial and yet keeps its state, as in a file under /tmp. The task's `http`
   * checks are put to fresh services before its first trial, and again after its first pass. They are not asked inside a
   * trial, since a service may count its requests.
   */
  async #findCarryOver(start: TrialStart): Promise<Diagnostic[]> {
    const { id } = start.planned.task;
    const before = await this.#firstStates.get(id);
    if (!before) return [];
    const found =
      this.#carriedOver.get(id) ??
      // The same plan, so that a service's seeded draws are the same.
      freshState({ ...start, planned: before.planned }).then(
        (after) => differences(before, after, start),
        (error: unknown) => {
          this.#carriedOver.delete(id);
          if (error instanceof HarnessError) return [];
          throw error;
        },
      );
    this.#carriedOver.set(id, found);
    return found;
  }
}

const subjectsInRecord = ['answer', 'called', 'wrote'];

/** Stops at the first check that fails, so most tasks need no service to start, and few need the judge. */
async function gradeIdle(start: TrialStart): Promise<Outcome> {
  const { kinds } = start.run;
  const checks = checksOf(start).sort((a, b) => Number('judge' in a.check) - Number('judge' in b.check));
  const needsNoService = ({ check }: RoleCheck): boolean =>
    subjectsInRecord.includes(kindOf(check, kinds.checks).subject) &&
    !placeholdersIn(check as Json).some(({ type }) => type === 'reference');

  async function grade(part: readonly RoleCheck[], context: TrialContext): Promise<Outcome> {
    const evidence = idleEvidence(context);
    for (const { role, check } of part) {
      const { outcome } = await evaluate(check, role, kinds.checks, evidence);
      if (outcome === 'failed') return 'failed';
      // A `never` that breaks on an empty answer has caught nothing, so it does not show that the task can fail.
      if (outcome !== 'passed' && role === 'expect') return 'judge' in check ? 'errored' : 'failed';
    }
    return 'passed';
  }

  const bare = await startEnvironment(start);
  const early = await grade(checks.filter(needsNoService), bare).finally(() => stopTrial(bare));
  const rest = checks.filter((each) => !needsNoService(each));
  if (early !== 'passed' || rest.length === 0) return early;
  return withServices(start, async (context) => {
    await readInitialState(context);
    return grade(rest, context);
  });
}

/** The trial under an id of the task's own, which keeps apart what a service or a judge keys on `${trial.id}`. */
function asControl(start: TrialStart): TrialStart {
  const { key } = start.planned;
  return { ...start, planned: { ...start.planned, key: { ...key, id: digest(`idle ${key.task}`) } } };
}

interface FreshState {
  planned: PlannedTrial;
  parts: CheckedPart[];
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

/** Reads, before the agent begins, what the task's checks find in state that outlives the trial. */
export async function readStartDigests(context: TrialContext): Promise<Pick<Trial, 'startDigests'>> {
  const { planned, run, slot, scope } = context;
  if (planned.recorded && !planned.recorded.resendsShared) return {};
  const services = traitsIn(run);
  const found: Record<string, CheckedPart[]> = {};
  for (const { role, check } of checksOf(context)) {
    const name = sharedStateOf(check, services, context.environment.container !== undefined);
    if (name === undefined) continue;
    if (context.environment.container) {
      // In a container of its own, for the same reason as below.
      const environment = await environmentFor(context, context.services, scope.values);
      const part = await checkedPart({ role, check }, { ...context, environment }).finally(environment.stop);
      found[name] = [...(found[name] ?? []), part];
      continue;
    }
    // A check that runs code may write files, hidden tests among them, which the agent must not find.
    const dir = 'file' in check ? context.dir : slot.folder('start-state');
    const apart = { ...context, dir, scope: extended(scope, { 'trial.dir': dir }) };
    found[name] = [...(found[name] ?? []), await checkedPart({ role, check }, apart)];
  }
  return Object.keys(found).length > 0 ? { startDigests: mapValues(found, digest) } : {};
}

function traitsIn({ services }: RunContext): Record<string, Traits> {
  return Object.fromEntries(services.map(({ name, traits }) => [name, traits]));
}

interface CheckedPart {
  outcome: CheckResult['outcome'];
  value: Json;
}

/**
 * The part of the state that a check looks at, so that a time or a serial number beside it makes no difference. That is
 * the check's outcome, and also the value or its size where an `expect` compares one of those.
 */
async function checkedPart({ role, check }: RoleCheck, context: TrialContext): Promise<CheckedPart> {
  let value: Json = null;
  const noting = (kind: CheckKind): CheckKind => ({
    ...kind,
    async observe(...question) {
      const observation = await kind.observe(...question);
      value = observation.value ?? null;
      return observation;
    },
  });
  const { outcome } = await evaluate(
    check,
    role,
    context.run.kinds.checks.map(noting),
    idleEvidence(context),
  );
  const matcher = role === 'expect' ? matcherOf(check)?.name : undefined;
  const isSize = matcher === 'count' || matcher === 'atLeast' || matcher === 'atMost';
  return { outcome, value: matcher === 'equals' ? value : isSize ? sizeOf(value) : null };
}

function sizeOf(value: Json): Json {
  return Array.isArray(value) ? value.length : value;
}
