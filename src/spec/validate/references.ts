import { type SpecPath, suggest } from '../../core/errors.ts';
import { inProcess } from '../../core/in-process.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { Ability } from '../../core/service.ts';
import { type Placeholder, placeholdersIn } from '../../core/template.ts';
import type { Traits } from '../../env/services/service-kind.ts';
import type { CodeIndex } from '../code.ts';
import type { Mistakes, Origin } from '../mistakes.ts';
import type { Kinds } from '../plugin.ts';
import type { ParsedSpec } from '../schema.ts';
import { showsTools } from '../services.ts';
import type { WrittenTask } from '../spec.ts';

/** A spec that has passed its schema, with all that is needed to see whether its parts fit one another. */
export interface Validation {
  spec: ParsedSpec;
  origin: Origin;
  /** The spec's folder. */
  dir: string;
  tasks: readonly WrittenTask[];
  services: Readonly<Record<string, Traits>>;
  secrets: ParsedSpec['secrets'];
  kinds: Kinds;
  code: CodeIndex;
  mistakes: Mistakes;
}

interface PlaceholderScope {
  /** The tasks that the value is used with. Each must have every variable in it. */
  tasks: readonly WrittenTask[];
  services: Readonly<Record<string, Traits>>;
  secrets: Readonly<Record<string, string>>;
  /** False before there is an input: in the input itself, and in services, which start first. */
  hasInput: boolean;
  /** True in the agent's own settings. */
  hasMessages?: boolean;
  /** True in the settings of an agent with `serve`. */
  hasPort?: boolean;
}

/** Notes each `{{variable}}` and `${reference}` in a value that would have nothing to stand for. */
export function checkPlaceholders(
  value: Json | undefined,
  origin: Origin,
  scope: PlaceholderScope,
  mistakes: Mistakes,
  path: SpecPath = [],
): void {
  if (Array.isArray(value) || isObject(value)) {
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      checkPlaceholders(item, origin, scope, mistakes, [...path, key]);
    }
    return;
  }
  for (const placeholder of placeholdersIn(value ?? null)) {
    if (mistakes.keyless && placeholder.type === 'reference' && placeholder.name.startsWith('env.')) continue;
    const problem =
      placeholder.type === 'variable'
        ? variableProblem(placeholder, scope)
        : referenceProblem(placeholder, scope);
    if (problem) mistakes.add(origin.placeOf(path), problem);
  }
}

function variableProblem({ name }: Placeholder, { tasks }: PlaceholderScope): string | undefined {
  const lacking = tasks.find(({ task }) => !Object.hasOwn(task.vars, name))?.task;
  if (!lacking) return undefined;
  const known = Object.keys(lacking.vars).filter((other) => other !== 'id');
  const advice = known.length > 0 ? suggest(name, known) : 'Add it to "vars".';
  return `unknown variable {{${name}}} in task "${lacking.id}". ${advice} To keep the braces as text, write \\{{${name}}}.`;
}

function referenceProblem(
  { name }: Placeholder,
  { services, secrets, hasInput, hasMessages, hasPort }: PlaceholderScope,
): string | undefined {
  if (name.startsWith('env.')) {
    const variable = name.slice('env.'.length);
    return process.env[variable] === undefined
      ? `the environment variable ${variable} is not set. Set it, or remove \${${name}}.`
      : undefined;
  }
  if (name === 'mcp.config') {
    if (!Object.values(services).some(({ references }) => references.includes('shim')))
      return '${mcp.config} lists the services of type "mcp", and the spec has none. Add one under "services".';
    return hasInput ? undefined : '${mcp.config} is not known yet here. Only the agent can use it.';
  }
  const known = [
    ...Object.entries(services).flatMap(([service, { references }]) =>
      references.map((key) => `${service}.${key}`),
    ),
    ...Object.keys(secrets).map((secret) => `secrets.${secret}`),
    ...['trial.dir', 'trial.id', 'spec.dir'],
    ...(hasInput ? ['input'] : []),
    ...(hasMessages ? ['messages'] : []),
    ...(hasPort ? ['PORT'] : []),
  ];
  if (known.includes(name)) return undefined;
  if (name === 'input') return '${input} is not known yet here. Only the agent and checks can use it.';
  const [owner = '', key] = name.split('.');
  if (key === undefined) {
    return `unknown reference \${${name}}. For an environment variable write \${env.${name}}; to keep it as text, \\\${${name}}.`;
  }
  return known.some((other) => other.startsWith(`${owner}.`))
    ? `unknown reference \${${name}}. ${suggest(name, known)}`
    : `unknown service "${owner}" in \${${name}}. ${suggest(owner, Object.keys(services))}`;
}

const examples: Record<Ability, string> = {
  sql: 'a database service',
  get: 'an http service',
  keys: 'a redis service',
  objects: 'an s3 service',
  changes: 'a service that holds data',
  'named-tools': `a model, MCP or data service, whose traffic gives tools' names (for an operation over HTTP, write "mutation NAME", "query NAME" or "rpc NAME"; for a function inside an agent that Seatrial starts, give the agent "tools: { hook: true }")`,
  'tool-calls': 'an http service',
  'model-calls': 'a model service',
  reward: 'a tau2 service',
};

/**
 * With the tools inside the agent as one more service, for something that could be about them: it names them, or names
 * no service in a spec that may have such tools.
 */
export function withOwnTools(validation: Validation, named: string | undefined): Validation {
  if (named === undefined ? !showsTools(validation.spec) : named !== inProcess) return validation;
  const traits: Traits = { references: [], abilities: ['tool-calls', 'named-tools'], files: [] };
  return { ...validation, services: { ...validation.services, [inProcess]: traits } };
}

/** The services that something may be about. Notes a mistake if there are none. */
export function servicesFor(
  what: string,
  needs: readonly Ability[] | undefined,
  named: string | undefined,
  at: Origin,
  { services, mistakes }: { services: Readonly<Record<string, Traits>>; mistakes: Mistakes },
): string[] {
  const names = Object.keys(services);
  if (named !== undefined && !names.includes(named)) {
    mistakes.add(at.placeOf(['service']), `unknown service "${named}". ${suggest(named, names)}`);
    return [];
  }
  const able = (name: string): boolean =>
    !needs || needs.some((ability) => services[name]?.abilities.includes(ability));
  const fitting = (named === undefined ? names : [named]).filter(able);
  if (needs?.[0] && fitting.length === 0) {
    const lack =
      named === undefined ? 'the spec has none. Add one under "services".' : `"${named}" is not one.`;
    mistakes.add(
      at.placeOf(named === undefined ? [] : ['service']),
      `${what} needs ${examples[needs[0]]}, and ${lack}`,
    );
  }
  return fitting;
}

/** Notes a fault that kills the agent or asks it again, where no agent says that production does so. */
export function requireRestart(kind: string, at: Origin, { spec, kinds, mistakes }: Validation): void {
  const agents = [spec.agent, ...Object.values(spec.agents ?? {})];
  const needsIt = kinds.faults.some((fault) => fault.kind === kind && fault.restartsAgent);
  if (needsIt && !agents.some((agent) => agent?.restart))
    mistakes.add(
      at.placeOf([]),
      `"${kind}" applies only to an agent that production would run again. If it would, give the agent "restart: true", or the command that resumes it.`,
    );
}
