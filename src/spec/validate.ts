import { type AgentOptions, agentKindOf } from '../agents/index.ts';
import { patternProblem } from '../core/call-pattern.ts';
import type { Json } from '../core/json.ts';
import { shortestSecret } from '../core/secrets.ts';
import { expand, placeholdersIn } from '../core/template.ts';
import { listed } from '../core/text.ts';
import { workspaceName } from '../env/services/workspace/options.ts';
import { lostResponse } from '../gateway/faults/lost-response.ts';
import { reachProblems } from '../gateway/proxy/network.ts';
import { servicesFor } from './fitting-services.ts';
import { inside, type Origin } from './mistakes.ts';
import { checkPlaceholders } from './placeholders.ts';
import type { Review } from './review.ts';
import { circleFrom } from './service-order.ts';
import { validateAttacks } from './validate-attacks.ts';
import { validateModels } from './validate-models.ts';
import { validateTasks } from './validate-tasks.ts';

/** Notes what no schema can see. */
export function validate(review: Review): void {
  const { spec, origin, mistakes } = review;
  validateAgents(review);
  for (const name of Object.keys(spec.services)) validateService(name, review);
  for (const { path, message } of reachProblems(spec.services, review.services))
    mistakes.add(origin.placeOf(path), message);
  validateFaults(review);
  validateAttacks(review);
  validateSecrets(review);
  validateModels(review);
  if (spec.confidence)
    servicesFor('"confidence: ask"', ['model-calls'], undefined, inside(origin, 'confidence'), review);
  if (spec.conditions.some(({ type }) => type === 'environment'))
    servicesFor('the environment condition', ['tool-calls'], undefined, inside(origin, 'conditions'), review);
  validateTasks(review);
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
    checkPlaceholders(
      agent as Json,
      at,
      { tasks, services, secrets, hasInput: true, hasMessages: true },
      mistakes,
    );
    code.add(agentKindOf(agent).files(agent), at);
    if (agent.monitor) code.add([{ path: ['monitor'], file: agent.monitor }], at);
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
  const { use, preset, service: only } = spec.faults;
  if (preset && use)
    mistakes.add(
      origin.placeOf(['faults', 'use']),
      '"faults" has both "preset" and "use". Keep one of them.',
    );
  if (only) servicesFor('"faults"', ['tool-calls', 'model-calls'], only, inside(origin, 'faults'), review);
  const settings = Array.isArray(use) ? use : [];
  for (const [index, { kind, service = only, match }] of settings.entries()) {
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
