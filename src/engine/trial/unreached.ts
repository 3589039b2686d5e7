// An agent that goes around its services looks just like one that rightly leaves them alone. The `no-traffic` audit
// doubts a check that was blind in this way in every trial.

import { readFileSync } from 'node:fs';
import { accessOf } from '../../agents/index.ts';
import { inProcess } from '../../core/in-process.ts';
import type { Json } from '../../core/json.ts';
import { entryAt, orNothing } from '../../core/paths.ts';
import type { Ability } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import { placeholdersIn } from '../../core/template.ts';
import { escapeRegExp } from '../../core/text.ts';
import type { Unreached } from '../../core/trial.ts';
import { type Entry, survey } from '../../env/sandbox/folder-copy.ts';
import { isDatabaseFile } from '../../env/services/sqlite/sqlite.ts';
import type { TrialContext } from './context.ts';
import type { PreparedService } from './services.ts';

/** The kind of check that reads a service with each ability. */
const readers: Partial<Record<Ability, string>> = {
  get: 'http',
  sql: 'sql',
  keys: 'redis',
  objects: 's3',
  changes: 'wrote',
};

/** The services that the agent may have gone around in this trial, and the checks that would then be blind. */
export function unreachedIn(steps: readonly Step[], context: TrialContext): Unreached | undefined {
  const calls = steps.filter(({ request, service }) => request && service !== inProcess);
  const quiet = quietServices(calls, context);
  const services = [...quiet, ...unusedDatabases(steps, context)];
  if (services.length === 0) return undefined;
  // A service that was already running is the real one, so it is read rightly however the agent got to it.
  const abilities = services.flatMap(({ traits }) => (traits.shared ? [] : traits.abilities));
  const onCalls = calls.length > 0 ? ['route', 'leaked'] : ['route', 'tool', 'leaked', 'wrote'];
  return {
    services: services.map(({ name }) => name),
    checks: [
      ...new Set([...(quiet.length > 0 ? onCalls : []), ...abilities.flatMap((each) => readers[each] ?? [])]),
    ],
  };
}

/**
 * An agent cannot work without its model, and a client of MCP always greets its server. Other services may rightly get no
 * call, so they count only where no sandbox kept the agent from going around them all.
 */
function quietServices(calls: readonly Step[], { planned, run }: TrialContext): PreparedService[] {
  const typeOf = (name: string | null): string | undefined => run.spec.services[name ?? '']?.type;
  const served = run.services.filter(({ traits }) => traits.wire);
  if (calls.length === 0 && served.some(({ name }) => typeOf(name) === 'model')) return served;
  if (calls.some(({ service }) => typeOf(service) !== 'model')) return [];
  const agent = run.spec.agents[planned.key.agent];
  const couldBypass = agent !== undefined && accessOf(agent, run.driver.confined) !== 'sandboxed';
  return served.filter(({ name }) => (couldBypass ? typeOf(name) !== 'model' : typeOf(name) === 'mcp'));
}

/** The SQLite databases that stayed as they were, and that no program was told of or that the agent kept another of. */
function unusedDatabases(steps: readonly Step[], context: TrialContext): PreparedService[] {
  const { planned, run, tables } = context;
  const { agents, services } = run.spec;
  return run.services.filter(({ name }) => {
    if (services[name]?.type !== 'sqlite') return false;
    if (steps.some(({ changes }) => changes?.some(({ service }) => service === name))) return false;
    const { expect: _, never: __, ...task } = planned.task;
    const isGiven = placeholdersIn([agents, services, task] as Json).some(
      (reference) => reference.name === `${name}.path`,
    );
    return !isGiven || databasesWritten(context).some((file) => hasTableOf(file, tables[name] ?? []));
  });
}

function databasesWritten({ environment, services, slot }: TrialContext): string[] {
  const filesIn = ({ path, children }: Entry): string[] => [path, ...children.flatMap(filesIn)];
  const { top } = survey(slot.folder('agent'), []);
  const inCopies = [environment.agentCopy(), services.project.files.taken].flatMap(
    (copy) => copy?.changed().map((path) => copy.at(path)) ?? [],
  );
  return [...inCopies, ...(top ? filesIn(top) : [])].filter((path) =>
    isDatabaseFile(path.replace(/-wal$/, '')),
  );
}

/** SQLite keeps the statement that made each table, as text. */
function hasTableOf(file: string, tables: readonly string[]): boolean {
  const content = (entryAt(file)?.isFile() && orNothing(() => readFileSync(file, 'latin1'))) || '';
  return tables.some((table) => new RegExp(`CREATE TABLE \\W?${escapeRegExp(table)}\\b`, 'i').test(content));
}
