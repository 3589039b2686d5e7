import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { listed } from '../../core/text.ts';
import type { Check } from '../../grade/checks/check.ts';
import { neededKeys } from '../condition-schema.ts';
import type { conversationKeys } from '../conversation-schema.ts';
import { inside, type Origin } from '../mistakes.ts';
import { changedBy, leftoversOf, variablesIn } from '../shift.ts';
import type { WrittenTask } from '../spec.ts';
import type { Validation } from './references.ts';
import { checkPlaceholders, servicesFor } from './references.ts';

type ValidateCheck = (check: Check, at: Origin, validation: Validation) => void;

/** Notes conversations that could not be held, or that would blame the agent for a fact that it was never given. */
export function validateConversations(validation: Validation, validateCheck: ValidateCheck): void {
  const { spec, origin, tasks, mistakes } = validation;
  for (const [index, { type }] of spec.conditions.entries()) {
    const key = neededKeys[type];
    if (!key || tasks.some(({ task }) => task[key] && !task.pin)) continue;
    mistakes.add(
      origin.placeOf(['conditions', index]),
      `the ${type} condition applies to no task, so it would test nothing. Give a task "${key}", or remove the condition.`,
    );
  }
  for (const written of tasks) {
    const alone = { ...validation, tasks: [written] };
    validateMessages(written, alone);
    validateFacts(written, alone);
    validateShift(written, alone, validateCheck);
  }
}

/** Where the task's value for this key was written. */
function originOf({ own, layers }: WrittenTask, key: (typeof conversationKeys)[number]): Origin {
  return inside(layers.findLast(({ task }) => task[key]) ?? own, key);
}

function named(variables: readonly string[]): string {
  return listed([...new Set(variables)].map((name) => `{{${name}}}`));
}

function validateMessages(written: WrittenTask, validation: Validation): void {
  const { task } = written;
  for (const key of ['turns', 'user', 'shards', 'missing'] as const) {
    if (task[key])
      checkPlaceholders(
        task[key] as Json,
        originOf(written, key),
        { ...validation, hasInput: false },
        validation.mistakes,
      );
  }
  const { goal, service, maxTurns } = task.user ?? {};
  if ((goal || service) && !validation.spec.models?.user) {
    validation.mistakes.add(
      originOf(written, 'user').placeOf([goal ? 'goal' : 'service']),
      `${goal ? 'a user with a "goal"' : "tau2's user"} is played by a model, and the spec has none. Add "user" under "models".`,
    );
  }
  if (service) servicesFor('this user', ['reward'], service, originOf(written, 'user'), validation);
  const scripted = (task.shards?.length ?? 1) + (task.turns?.length ?? 0);
  if (maxTurns !== undefined && maxTurns < scripted) {
    validation.mistakes.add(
      originOf(written, 'user').placeOf(['maxTurns']),
      `"maxTurns" is ${maxTurns}, and task "${task.id}" has ${scripted} messages to send. Raise it.`,
    );
  }
}

function validateFacts(written: WrittenTask, { mistakes }: Validation): void {
  const { id, input, turns, user, shards, missing } = written.task;
  for (const [key, form] of [
    ['shards', shards],
    ['missing', missing],
  ] as const) {
    const lost = form
      ? variablesIn(input).filter((name) => name !== 'id' && !variablesIn(form).includes(name))
      : [];
    if (lost.length === 0) continue;
    mistakes.add(
      originOf(written, key).placeOf([]),
      `"${key}" of task "${id}" leaves out ${named(lost)}, which its input has, so the agent could never learn it. Put it in.`,
    );
  }
  const toldAnyway = variablesIn([missing?.input, turns, user?.goal, user?.persona]);
  for (const [name, fact] of Object.entries(missing?.facts ?? {})) {
    const held = variablesIn(fact);
    if (held.length === 0 || !held.every((variable) => toldAnyway.includes(variable))) continue;
    mistakes.add(
      originOf(written, 'missing').placeOf(['facts', name], 'key'),
      `task "${id}" does not withhold ${named(held)}: the agent gets it without asking. Take it out of "missing.input", "turns" and the user's goal.`,
    );
  }
}

function validateShift(written: WrittenTask, validation: Validation, validateCheck: ValidateCheck): void {
  const { task } = written;
  const { shift } = task;
  if (!shift) return;
  const { spec, mistakes } = validation;
  const at = originOf(written, 'shift');
  const refuse = (message: string, ...path: string[]): void =>
    mistakes.add(at.placeOf(path), `the shift of task "${task.id}" ${message}`);
  checkPlaceholders({ vars: shift.vars ?? {} }, at, { ...validation, hasInput: false }, mistakes);
  let changed: typeof task.vars;
  try {
    changed = changedBy(shift, task.vars);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refuse(`has a bad variable: ${error.message}`, 'vars');
    return;
  }

  const after = {
    ...validation,
    tasks: [{ ...written, task: { ...task, vars: { ...task.vars, ...changed } } }],
  };
  checkPlaceholders({ say: shift.say }, at, { ...after, hasInput: false }, mistakes);
  for (const [index, check] of (shift.expect ?? []).entries())
    validateCheck(check, inside(at, 'expect', index), after);
  for (const [index, check] of (shift.leftovers ?? []).entries())
    validateCheck(check, inside(at, 'leftovers', index), validation);

  const expect = [...task.expect, ...spec.expect];
  if (!shift.expect && !variablesIn(expect).some((name) => Object.hasOwn(changed, name)))
    refuse(
      'changes no check, so an agent that ignores it would pass. Give it "expect", or "vars" with a new value that a check reads.',
    );
  else if (!shift.leftovers && leftoversOf(shift, task.vars, expect).length === 0)
    refuse(
      'has no way to see what is left of the old goal. Give it "leftovers": checks that must no longer hold, or [] if nothing needs undoing.',
    );
}
