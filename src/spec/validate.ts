import { type AgentOptions, agentKindOf } from '../agents/index.ts';
import { type Check, kindOf } from '../checks/check.ts';
import { patternProblem } from '../core/call-pattern.ts';
import { suggest } from '../core/errors.ts';
import { type Json, mapValues } from '../core/json.ts';
import { shortestSecret } from '../core/redact.ts';
import { expand, placeholdersIn } from '../core/template.ts';
import { listed } from '../core/text.ts';
import { reachProblems } from '../gateway/proxy/settings.ts';
import { serviceKindOf } from '../services/index.ts';
import type { Traits } from '../services/service-kind.ts';
import { workspaceName, workspaceTraits } from '../services/workspace/options.ts';
import { lostResponse } from '../stress/faults/lost-response.ts';
import type { CodeIndex } from './code.ts';
import { servicesFor } from './fitting-services.ts';
import { inside, type Mistakes, type Origin } from './mistakes.ts';
import { checkPlaceholders } from './placeholders.ts';
import type { Kinds } from './plugin.ts';
import type { ParsedSpec } from './schema.ts';
import { circleFrom } from './service-order.ts';
import type { Layer, WrittenTask } from './tasks.ts';

// What no schema can see: whether the parts of a spec fit one another.

export interface Review {
  spec: ParsedSpec;
  origin: Origin;
  tasks: readonly WrittenTask[];
  services: Readonly<Record<string, Traits>>;
  secrets: ParsedSpec['secrets'];
  kinds: Kinds;
  code: CodeIndex;
  mistakes: Mistakes;
}

export function traitsOf(services: ParsedSpec['services']): Record<string, Traits> {
  return mapValues(services, (options, name) => serviceKindOf(options).traits(options, name));
}

export function validate(review: Review): void {
  const { spec, origin, tasks, mistakes } = review;
  validateAgents(review);
  for (const name of Object.keys(spec.services)) validateService(name, review);
  for (const { path, message } of reachProblems(spec.services, review.services))
    mistakes.add(origin.placeOf(path), message);
  validateFaults(review);
  validateSecrets(review);
  if (spec.confidence)
    servicesFor('"confidence: ask"', ['model-calls'], undefined, inside(origin, 'confidence'), review);
  if (spec.conditions.length > 0)
    servicesFor('the environment condition', ['tool-calls'], undefined, inside(origin, 'conditions'), review);
  validateLayer({ task: { expect: spec.expect, never: spec.never }, ...origin }, review);
  validateLayer(
    { task: { workspace: spec.workspace }, ...origin },
    { ...review, tasks: tasks.filter(({ task }) => !task.workspace) },
  );
  if (spec.gaveUp) validateCheck(spec.gaveUp, inside(origin, 'gaveUp'), review);

  const users = new Map<Layer, WrittenTask[]>();
  for (const task of tasks) {
    for (const layer of task.layers) {
      const using = users.get(layer) ?? [];
      users.set(layer, using);
      using.push(task);
    }
  }
  for (const [layer, using] of users) validateLayer(layer, { ...review, tasks: using });

  for (const [index, k] of (spec.k ?? []).entries()) {
    if (k <= spec.trials) continue;
    mistakes.add(
      origin.placeOf(['k', index]),
      `k = ${k} needs at least ${k} trials, and "trials" is ${spec.trials}. Raise "trials" or lower k.`,
    );
  }
}

function validateAgents({ spec, origin, tasks, services, secrets, code, mistakes }: Review): void {
  const agents = Object.entries(spec.agents ?? {}).map(([name, agent]): [AgentOptions, Origin] => [
    agent,
    inside(origin, 'agents', name),
  ]);
  if (spec.agent && spec.agents)
    mistakes.add(
      origin.placeOf(['agents'], 'key'),
      '"agents" cannot be used with "agent". Keep one of them.',
    );
  if (spec.agent) agents.push([spec.agent, inside(origin, 'agent')]);
  if (agents.length === 0)
    mistakes.add(
      origin.placeOf([]),
      'the spec has no agent. Add one, such as: agent: { command: [node, agent.mjs] }',
    );
  for (const [agent, at] of agents) {
    checkPlaceholders(agent as Json, at, { tasks, services, secrets, hasInput: true }, mistakes);
    code.add(agentKindOf(agent).files(agent), at);
  }
}

function validateService(
  name: string,
  { spec, origin, tasks, services, secrets, code, mistakes }: Review,
): void {
  const at = inside(origin, 'services', name);
  if (
    !/^[A-Za-z_][\w-]*$/.test(name) ||
    ['env', 'trial', 'spec', 'input', 'mcp', 'secrets', workspaceName].includes(name)
  ) {
    mistakes.add(
      at.placeOf([], 'key'),
      `a service cannot be called "${name}". Use letters, digits, - and _, and none of env, trial, spec, input, mcp, secrets and workspace.`,
    );
  }
  checkPlaceholders(spec.services[name] as Json, at, { tasks, services, secrets, hasInput: false }, mistakes);
  code.add(services[name]?.files ?? [], at);
  const circle = circleFrom(name, spec.services);
  if (circle)
    mistakes.add(
      at.placeOf([], 'key'),
      `service "${name}" cannot start before itself (${circle.join(' → ')}). Remove one of these references.`,
    );
}

function validateFaults(review: Review): void {
  const { spec, origin, services, mistakes } = review;
  for (const [index, { kind, service, match }] of (Array.isArray(spec.faults.use)
    ? spec.faults.use
    : []
  ).entries()) {
    const at = inside(origin, 'faults', 'use', index);
    const problem = match && patternProblem(match);
    if (problem) mistakes.add(at.placeOf(['match']), `"match" cannot match: ${problem}`);
    const targets = servicesFor(`fault "${kind}"`, ['tool-calls', 'model-calls'], service, at, review);
    // Other faults that hide a write's result simply leave such a service's writes alone; this one would do nothing.
    const risky = kind === lostResponse.kind;
    const tools = targets.filter((name) => services[name]?.abilities.includes('tool-calls'));
    if (risky && tools.length > 0 && tools.every((name) => services[name]?.precious)) {
      mistakes.add(
        at.placeOf([]),
        `"${kind}" can make the agent repeat a write to ${listed(tools.map((name) => `"${name}"`))}, which is a running server. If that does no harm, give the service "disposable: true".`,
      );
    }
  }
}

function validateSecrets({ origin, secrets, mistakes }: Review): void {
  for (const [name, template] of Object.entries(secrets)) {
    const place = origin.placeOf(['secrets', name]);
    if (placeholdersIn(template).some((placeholder) => !placeholder.name.startsWith('env.'))) {
      mistakes.add(place, `secret "${name}" may read only the environment, as in \${env.NAME}.`);
    } else if (expand(template, { values: {}, references: {} }).length < shortestSecret) {
      mistakes.add(
        place,
        `secret "${name}" is unset or under ${shortestSecret} characters, too short to tell from ordinary text.`,
      );
    }
  }
}

function validateLayer({ task, ...origin }: Layer, review: Review): void {
  const { tasks, services, secrets, code, mistakes } = review;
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
  for (const [name, fixture] of Object.entries(fixtures)) {
    const takers = Object.keys(services).filter((other) => services[other]?.fixtureFile);
    const file = services[name]?.fixtureFile?.(fixture);
    if (file) code.add([{ path: ['fixtures', name], file }], origin);
    if (takers.includes(name)) continue;
    const problem =
      name in services
        ? `service "${name}" takes no fixtures; only a database does.`
        : `unknown service "${name}". ${suggest(name, takers)}`;
    mistakes.add(origin.placeOf(['fixtures', name], 'key'), problem);
  }
  for (const role of ['expect', 'never'] as const) {
    for (const [index, check] of (task[role] ?? []).entries())
      validateCheck(check, inside(origin, role, index), review);
  }
}

function validateCheck(check: Check, at: Origin, review: Review): void {
  const { tasks, services, secrets, kinds, code, mistakes } = review;
  const kind = kindOf(check, kinds.checks);
  checkPlaceholders(check as Json, at, { tasks, services, secrets, hasInput: true }, mistakes);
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
  const needs = kind.needs?.(check);
  if (!needs && check.service === undefined) return;
  const fitting = servicesFor(`this "${kind.subject}" check`, needs, check.service, at, {
    services: { ...services, ...(check.service === workspaceName && { [workspaceName]: workspaceTraits }) },
    mistakes,
  });
  if (fitting.length > 1 && !kind.spansServices) {
    mistakes.add(
      at.placeOf([]),
      `this "${kind.subject}" check could be about ${listed(fitting, 'or')}. Say which, as in "service: ${fitting[0]}".`,
    );
  }
}
