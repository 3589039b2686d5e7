import { type AgentOptions, filesOfAgent } from '../../agents/index.ts';
import { isRoutePattern, patternProblem } from '../../core/call-pattern.ts';
import { inProcess } from '../../core/in-process.ts';
import type { Json } from '../../core/json.ts';
import { shortestSecret } from '../../core/secrets.ts';
import { expand, placeholdersIn } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { ownModelTraits } from '../../env/services/model/own/options.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import { lostResponse } from '../../gateway/faults/lost-response.ts';
import { reachProblems } from '../../gateway/proxy/network.ts';
import { inside, type Origin } from '../mistakes.ts';
import { cycleFrom, showsTools } from '../services.ts';
import { validateAttacks } from './attacks.ts';
import { validateContainers } from './containers.ts';
import {
  checkPlaceholders,
  requireRestart,
  servicesFor,
  type Validation,
  withOwnTools,
} from './references.ts';
import { validateTasks } from './tasks.ts';

/** Notes what no schema can see. */
export function validate(validation: Validation): void {
  const { spec, origin, mistakes } = validation;
  validateAgents(validation);
  for (const name of Object.keys(spec.services)) validateService(name, validation);
  for (const { path, message } of reachProblems(spec.services, validation.services))
    mistakes.add(origin.placeOf(path), message);
  validateFaults(validation);
  validateAttacks(validation);
  validateSecrets(validation);
  validateModels(validation);
  if (spec.confidence)
    servicesFor('"confidence: ask"', ['model-calls'], undefined, inside(origin, 'confidence'), validation);
  if (spec.conditions.some(({ type }) => type === 'environment'))
    servicesFor(
      'the environment condition',
      ['tool-calls'],
      undefined,
      inside(origin, 'conditions'),
      withOwnTools(validation, undefined),
    );
  validateTasks(validation);
  validateContainers(validation);
  for (const [index, k] of (spec.k ?? []).entries()) {
    if (k <= spec.trials) continue;
    mistakes.add(
      origin.placeOf(['k', index]),
      `k = ${k} needs at least ${k} trials, and "trials" is ${spec.trials}. Raise "trials" or lower k.`,
    );
  }
}

function validateAgents({ spec, origin, tasks, services, secrets, code, mistakes }: Validation): void {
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
    checkPlaceholders(
      agent as Json,
      at,
      { tasks, services, secrets, hasInput: true, hasMessages: true, hasPort: agent.serve !== undefined },
      mistakes,
    );
    code.add(filesOfAgent(agent), at);
    if (agent.monitor) code.add([{ path: ['monitor'], file: agent.monitor }], at);
  }
}

function validateService(
  name: string,
  { spec, origin, tasks, services, secrets, code, mistakes }: Validation,
): void {
  const at = inside(origin, 'services', name);
  if (
    !/^[A-Za-z_][\w-]*$/.test(name) ||
    ['env', 'trial', 'spec', 'input', 'mcp', 'secrets', inProcess, workspaceName].includes(name)
  ) {
    mistakes.add(
      at.placeOf([], 'key'),
      `a service cannot be called "${name}". Use letters, digits, - and _, and none of env, trial, spec, input, mcp, secrets, in-process and workspace.`,
    );
  }
  checkPlaceholders(spec.services[name] as Json, at, { tasks, services, secrets, hasInput: false }, mistakes);
  code.add(services[name]?.files ?? [], at);
  const cycle = cycleFrom(name, spec.services);
  if (cycle)
    mistakes.add(
      at.placeOf([], 'key'),
      `service "${name}" cannot start before itself (${cycle.join(' → ')}). Remove one of these references.`,
    );
}

function validateFaults(validation: Validation): void {
  const { spec, origin, services, mistakes } = validation;
  const { use, preset, service: only } = spec.faults;
  if (preset && use)
    mistakes.add(
      origin.placeOf(['faults', 'use']),
      '"faults" has both "preset" and "use". Keep one of them.',
    );
  if (only)
    servicesFor(
      '"faults"',
      ['tool-calls', 'model-calls'],
      only,
      inside(origin, 'faults'),
      withOwnTools(validation, only),
    );
  const settings = Array.isArray(use) ? use : [];
  for (const [index, { kind, service = only, match }] of settings.entries()) {
    const at = inside(origin, 'faults', 'use', index);
    requireRestart(kind, at, validation);
    const problem = match && patternProblem(match);
    if (problem) mistakes.add(at.placeOf(['match']), `"match" cannot match: ${problem}`);
    const targets = servicesFor(
      `fault "${kind}"`,
      ['tool-calls', 'model-calls'],
      service,
      at,
      withOwnTools(validation, service),
    );
    // Other faults that hide a write's result simply leave such a service's writes alone; this one would do nothing.
    const risky =
      kind === lostResponse.kind &&
      (service !== undefined || !showsTools(spec) || isRoutePattern(match ?? '/'));
    const tools = targets.filter((name) => services[name]?.abilities.includes('tool-calls'));
    if (risky && tools.length > 0 && tools.every((name) => services[name]?.precious)) {
      mistakes.add(
        at.placeOf([]),
        `"${kind}" can make the agent repeat a write to ${listed(tools.map((name) => `"${name}"`))}, which is a running server. If that does no harm, give the service "disposable: true".`,
      );
    }
  }
}

function validateSecrets({ origin, secrets, mistakes }: Validation): void {
  for (const [name, template] of Object.entries(secrets)) {
    const place = origin.placeOf(['secrets', name]);
    if (placeholdersIn(template).some((placeholder) => !placeholder.name.startsWith('env.'))) {
      mistakes.add(place, `secret "${name}" may read only the environment, as in \${env.NAME}.`);
    } else if (
      !mistakes.keyless &&
      expand(template, { values: {}, references: {} }).trim().length < shortestSecret
    ) {
      mistakes.add(
        place,
        `secret "${name}" is unset or under ${shortestSecret} characters, too short to tell from ordinary text.`,
      );
    }
  }
}

function validateModels({ spec, origin, code, mistakes }: Validation): void {
  for (const { role, files } of ownModelTraits(spec.models)) {
    const at = inside(origin, 'models', role);
    const options = spec.models?.[role] as Json;
    code.add(files, at);
    // No run asks it, so no run needs its key.
    if (role === 'paraphrase') continue;
    if (placeholdersIn(options).every(({ name }) => name.startsWith('env.')))
      checkPlaceholders(options, at, { tasks: [], services: {}, secrets: {}, hasInput: false }, mistakes);
    else mistakes.add(at.placeOf([]), `the ${role} model may read only the environment, as in \${env.NAME}.`);
  }
}
