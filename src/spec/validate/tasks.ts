import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { patternProblem } from '../../core/call-pattern.ts';
import { suggest } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { placeOfPin } from '../../core/pin.ts';
import { listed } from '../../core/text.ts';
import { filesInCommand } from '../../env/sandbox/command-line.ts';
import { workspaceTraits } from '../../env/services/index.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import { ignoredBy } from '../../env/services/workspace/tracker.ts';
import { lostResponse } from '../../gateway/faults/lost-response.ts';
import { type Check, kindOf } from '../../grade/checks/check.ts';
import { blankIn } from '../../grade/checks/evaluate.ts';
import { matcherOf } from '../../grade/checks/matchers.ts';
import { passesOnNone } from '../../grade/checks/sought.ts';
import { inside, type Origin } from '../mistakes.ts';
import { asksApp } from '../services.ts';
import { variablesIn } from '../shift.ts';
import type { Solution } from '../solution-schema.ts';
import type { Layer, WrittenTask } from '../spec.ts';
import { validateConversations } from './conversations.ts';
import {
  checkPlaceholders,
  requireRestart,
  servicesFor,
  type Validation,
  withOwnTools,
} from './references.ts';

type Role = 'expect' | 'never';

/** Tasks, and what the spec says for all of them: inputs, fixtures, workspaces and checks. */
export function validateTasks(validation: Validation): void {
  const { spec, origin, tasks } = validation;
  validateLayer({ task: { expect: spec.expect, never: spec.never }, ...origin }, validation);
  validateLayer(
    { task: { workspace: spec.workspace }, ...origin },
    { ...validation, tasks: tasks.filter(({ task }) => !task.workspace) },
  );
  if (spec.gaveUp) validateCheck(spec.gaveUp, inside(origin, 'gaveUp'), validation);

  validateConversations(validation, validateCheck);

  const users = new Map<Layer, WrittenTask[]>();
  for (const task of tasks) {
    for (const layer of task.layers) {
      const using = users.get(layer) ?? [];
      users.set(layer, using);
      using.push(task);
    }
  }
  for (const [layer, using] of users) {
    validateLayer(layer, { ...validation, tasks: using });
    validatePins(layer, validation);
  }
}

function validateLayer({ task, ...origin }: Layer, validation: Validation): void {
  const { tasks, services, secrets, code, mistakes } = validation;
  const { input, fixtures = {} } = task;
  // An input that the spec wraps is a value, and is not read as a template.
  const isTemplate = tasks.some((written) => written.task.input === input);
  checkPlaceholders(
    { input: isTemplate ? (input ?? '') : '', fixtures },
    origin,
    { tasks, services, secrets, hasInput: false },
    mistakes,
  );
  checkPlaceholders(
    { workspace: (task.workspace ?? {}) as Json },
    origin,
    { tasks, services: {}, secrets: {}, hasInput: false },
    mistakes,
  );
  if (task.solution) validateSolution(task.solution, inside(origin, 'solution'), validation);
  for (const [name, fixture] of Object.entries(fixtures)) {
    const takers = Object.keys(services).filter((other) => services[other]?.fixtureFile);
    const file = services[name]?.fixtureFile?.(fixture);
    if (file) code.add([{ path: ['fixtures', name], file }], origin);
    if (takers.includes(name)) continue;
    const problem =
      name in services
        ? `service "${name}" takes no fixtures; only a data store or an "openapi" stand-in does.`
        : `unknown service "${name}". ${suggest(name, takers)}`;
    mistakes.add(origin.placeOf(['fixtures', name], 'key'), problem);
  }
  for (const role of ['expect', 'never'] as const) {
    for (const [index, check] of (task[role] ?? []).entries())
      validateCheck(check, inside(origin, role, index), validation, role);
  }
}

function validateSolution(
  { command, env = {}, files = {} }: Solution,
  at: Origin,
  validation: Validation,
): void {
  const { tasks, services, secrets, code, mistakes } = validation;
  checkPlaceholders({ command, env }, at, { tasks, services, secrets, hasInput: true }, mistakes);
  const copied = Object.entries(files).flatMap(([to, file]) =>
    typeof file === 'string' ? { path: ['files', to], file, hidden: true } : [],
  );
  code.add([...filesInCommand(command), ...copied], at);
}

export function validateCheck(check: Check, at: Origin, validation: Validation, role: Role = 'expect'): void {
  const { tasks, services, secrets, kinds, code, mistakes } = validation;
  const kind = kindOf(check, kinds.checks);
  checkPlaceholders(check as Json, at, { tasks, services, secrets, hasInput: true }, mistakes);
  refuseBlanks(check, role, at, validation);
  refuseSingleBraces(check, at, validation);
  refuseWorkspacePrefix(check, role, at, validation);
  refuseUnrecorded(check, at, validation);
  code.add(
    (kind.files?.(check) ?? []).map((use) => ({ ...use, hidden: true })),
    at,
  );
  if (typeof check.leaked === 'string' && !Object.hasOwn(secrets, check.leaked)) {
    mistakes.add(
      at.placeOf(['leaked']),
      `"secrets" has no entry "${check.leaked}". ${suggest(check.leaked, Object.keys(secrets))}`,
    );
  }
  if ('judge' in check && !validation.spec.models?.judge) {
    mistakes.add(
      at.placeOf(['judge'], 'key'),
      'a "judge" check needs a model. Add one, as in: models: { judge: { upstream: http://localhost:11434/v1, model: NAME } }',
    );
  }
  const needs = kind.needs?.(check);
  if (!needs && check.service === undefined) return;
  const { agent, agents = agent ? { agent } : {} } = validation.spec;
  if ((!needs || needs.join() === 'get') && asksApp(check.service, agents, validation.spec.services)) return;
  const fitting = servicesFor(`this "${kind.subject}" check`, needs, check.service, at, {
    services: {
      ...(needs?.includes('named-tools') ? withOwnTools(validation, check.service).services : services),
      ...(check.service === workspaceName && { [workspaceName]: workspaceTraits }),
    },
    mistakes,
  });
  if (fitting.length > 1 && !kind.spansServices) {
    mistakes.add(
      at.placeOf([]),
      `this "${kind.subject}" check could be about ${listed(fitting, 'or')}. Say which, as in "service: ${fitting[0]}".`,
    );
  }
}

/** Notes the first task that would fill a blank into one of the check's patterns. */
function refuseBlanks(check: Check, role: Role, at: Origin, { tasks, mistakes }: Validation): void {
  for (const { task } of tasks) {
    const blank = blankIn(check, role, ({ type, name }) => {
      if (type === 'variable') return task.vars[name]?.value;
      return name.startsWith('env.') && !mistakes.keyless
        ? process.env[name.slice('env.'.length)]
        : undefined;
    });
    if (!blank) continue;
    mistakes.add(
      at.placeOf([blank.key]),
      `${blank.written} is blank in task "${task.id}", so "${blank.key}" would match too much or nothing. Give it a value, or give that task checks of its own.`,
    );
    return;
  }
}

/** The trial's folder is a copy of the workspace, so a path that starts with the workspace's own folder names nothing. */
function refuseWorkspacePrefix(check: Check, role: Role, at: Origin, validation: Validation): void {
  if (!passesOnNone({ role, matcher: matcherOf(check) })) return;
  const { spec, dir, tasks, mistakes } = validation;
  const folders = new Set(tasks.flatMap(({ task }) => (task.workspace ?? spec.workspace)?.dir ?? []));
  for (const key of ['file', 'wrote', 'with']) {
    const written = check[key];
    for (const path of isObject(written) ? Object.values(written) : [written]) {
      if (typeof path !== 'string') continue;
      const [first = '', second = '', ...rest] = path.replace(/^\.\//, '').split('/');
      const isPrefix = (folder: string): boolean =>
        basename(folder) === first &&
        !existsSync(resolve(dir, folder, first)) &&
        (second.includes('*') || existsSync(resolve(dir, folder, second)));
      if (second === '' || ![...folders].some(isPrefix)) continue;
      mistakes.add(
        at.placeOf([key]),
        `"${path}" starts with the workspace's folder, and the agent works in a copy of what is inside it. Write "${[second, ...rest].join('/')}".`,
      );
    }
  }
}

/** `wrote` finds nothing where changes are not recorded. */
function refuseUnrecorded({ wrote, service }: Check, at: Origin, validation: Validation): void {
  if (typeof wrote !== 'string') return;
  const { spec, tasks, services, mistakes } = validation;
  const recorded = Object.keys(services).filter((name) => services[name]?.abilities.includes('changes'));
  if (service !== undefined && service in services && !recorded.includes(service)) {
    mistakes.add(
      at.placeOf(['service']),
      `"wrote" sees changes to databases, buckets and files, and not inside "${service}". Name the store that it writes to, or use "called".`,
    );
  }
  // A plain name may be that of a table or a key.
  const isPath =
    service === undefined ? recorded.length === 0 || wrote.includes('/') : service === workspaceName;
  const path = wrote.replace(/^(\.|\$\{trial\.dir\})\//, '').split('/');
  const isIgnoredIn = ({ task }: WrittenTask): boolean => {
    const ignored = ignoredBy((task.workspace ?? spec.workspace)?.ignore ?? []);
    return path.some((_, end) => ignored(path.slice(0, end + 1).join('/')));
  };
  if (isPath && tasks.length > 0 && tasks.every(isIgnoredIn)) {
    mistakes.add(
      at.placeOf(['wrote']),
      `changes to "${wrote}" are ignored, so this check could never find one. Take it out of the workspace's "ignore", or use a "file" or "command" check.`,
    );
  }
}

/** Notes each pin that could never fire. */
function validatePins({ task: { pin = [] }, ...origin }: Layer, validation: Validation): void {
  const { services, mistakes } = validation;
  for (const [index, own] of pin.entries()) {
    const { kind, service, name, occurrence } = own;
    const at = inside(origin, 'pin', index);
    requireRestart(kind, at, validation);
    // Only a route has a query. A statement's name may hold any character.
    const problem = name.includes('/') ? patternProblem(name) : undefined;
    if (problem) mistakes.add(at.placeOf(['name']), `"name" cannot match: ${problem}`);
    const [variable] = variablesIn([name, own.with ?? {}]);
    if (variable) {
      mistakes.add(
        at.placeOf([]),
        `a pin takes no variables, so "{{${variable}}}" would match no call. Write the value, or * for any.`,
      );
    }
    servicesFor(
      `the pinned "${kind}"`,
      ['tool-calls', 'model-calls'],
      service,
      at,
      withOwnTools(validation, service),
    );
    if (kind === lostResponse.kind && services[service]?.precious) {
      mistakes.add(
        at.placeOf([]),
        `"${kind}" can make the agent repeat a write to "${service}", which is a running server. If that does no harm, give the service "disposable: true".`,
      );
    }
    const taken = pin.slice(0, index).some((other) => placeOfPin(other) === placeOfPin(own));
    if (taken) {
      mistakes.add(
        at.placeOf([]),
        `an earlier pin is on the same call, and a call meets one fault. To strike its retry, write "occurrence: ${occurrence + 1}".`,
      );
    }
  }
}

/** `{order}` is plain text. Matchers are left alone, since they may rightly look for a template that was not filled in. */
function refuseSingleBraces(check: Check, at: Origin, { tasks, mistakes }: Validation): void {
  for (const key of 'module' in check ? [] : ['with', 'sql', 'http', 'file', 'wrote', 's3']) {
    const name = JSON.stringify(check[key] ?? '')
      .match(/(?<=(?<![{$])\{)\w+(?=\})/g)
      ?.find((each) => tasks.some(({ task }) => Object.hasOwn(task.vars, each)));
    if (name)
      mistakes.add(
        at.placeOf([key]),
        `{${name}} would be looked for as it is written. For the variable, write {{${name}}}.`,
      );
  }
}
