import {
  constants,
  copyFileSync,
  fstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { filesOfAgent, runsElsewhere } from '../../agents/index.ts';
import type { StepChange } from '../../core/change.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { entryAt, isBroad, isWithin, orNothing, realPath, upFrom } from '../../core/paths.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { expand, placeholdersIn, type Scope } from '../../core/template.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { filesInCommand } from '../../env/sandbox/command-line.ts';
import { type Entry, type FolderCopy, survey } from '../../env/sandbox/folder-copy.ts';
import { contentOf } from '../../env/services/file-content.ts';
import { serviceKindOf } from '../../env/services/index.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import { ignoredBy } from '../../env/services/workspace/tracker.ts';
import { targetPattern } from '../../grade/checks/target-pattern.ts';
import { attacksOf } from '../../spec/attacks.ts';
import { hasContainer } from '../../spec/containers.ts';
import type { LoadedSpec, Spec, Task } from '../../spec/spec.ts';
import type { TrialContext } from './context.ts';
import type { PreparedService } from './services.ts';

// Checks look in `${trial.dir}`, but without a workspace the agent and the services start in copies of the spec's
// folder. What they leave there is brought to `${trial.dir}`, so that every kind of check sees it.

interface Check {
  file?: unknown;
  wrote?: unknown;
  except?: unknown;
  command?: unknown;
  module?: unknown;
  service?: unknown;
}

interface Gathered {
  changes: StepChange[];
  /** Why a rule could miss what the agent wrote. */
  unseen: string[];
}

const ignored = ignoredBy([]);

/** Call it once the agent is done. It does nothing unless a check could read files. */
export function gatherStrayFiles(
  { planned: { task, key }, run, environment, services, dir, scope }: TrialContext,
  writtenInPlace: (() => string[]) | undefined,
): Gathered {
  const gathered: Gathered = { changes: [], unseen: writtenInPlace?.() ?? [] };
  const [agentCopy, servicesCopy] = [environment.agentCopy(), services.project.files.taken];
  if (!(agentCopy || servicesCopy) || environment.container) return gathered;
  const checks = checksOf(run.spec, task).filter((check) => readsFiles(check) || 'leaked' in check);
  if (checks.length === 0) return gathered;

  const home = realPath(run.dir) ?? run.dir;
  const named = checks.flatMap((check) => namedBy(check, scope, run.dir));
  const patterns = checks.flatMap(({ wrote }) => textsIn(wrote));
  const changedIn = (copy: FolderCopy | undefined): string[] =>
    (copy?.changed() ?? [])
      .filter((path) => isWithin(path, home) && !upFrom(path).some((step) => ignored(step)))
      .map((path) => relative(home, path));
  const bring = (copy: FolderCopy, name: string): void => {
    const [original, own] = [join(home, name), copy.at(join(home, name))];
    const inCopy = dirname(own) === realPath(dirname(own));
    const [before, after] = [contentAt(original), inCopy ? contentAt(own) : null];
    if (JSON.stringify(before) === JSON.stringify(after)) return;
    gathered.changes.push({ service: workspaceName, type: 'file', target: name, before, after });
    if (after !== null && !place(own, dir, name) && named.includes(name))
      gathered.unseen.push(
        `"${name}" was written both in \${trial.dir} and in the spec's folder, and a check can read only one. Keep it in one of them.`,
      );
  };

  const hasWorkspace = Boolean(task.workspace ?? run.spec.workspace);
  // A service's logs and caches are not the agent's doing, so of its files only those that a check picks out count.
  const narrow = picker(
    named,
    patterns.filter((pattern) => /[^*/]/.test(pattern)),
    scope,
  );
  // Nor do those beside a command that works in a workspace. A module starts in the spec's folder all the same.
  const wide = run.spec.agents[key.agent]?.module ? picker(named, patterns, scope) : narrow;
  if (agentCopy)
    for (const name of changedIn(agentCopy)) if (!hasWorkspace || wide(name)) bring(agentCopy, name);
  if (servicesCopy) for (const name of changedIn(servicesCopy).filter(narrow)) bring(servicesCopy, name);

  if (!agentCopy || hasWorkspace) return gathered;
  // An agent that is not told of `${trial.dir}` works on the files around it, so those that it left alone count too.
  if (!mentionsTrialDir(run.spec, task)) {
    const recorded = new Set(gathered.changes.map(({ target }) => target));
    for (const name of named.filter((name) => !recorded.has(name))) {
      const own = agentCopy.at(join(home, name));
      if (realPath(own) === own && entryAt(own)?.isFile()) place(own, dir, name);
    }
    const rules = [...task.never, ...run.spec.never].flatMap(({ file, wrote }: Check) => [file, wrote]);
    for (const large of agentCopy.unwatched().map((path) => relative(home, path))) {
      const rule = rules.find(
        (rule) => typeof rule === 'string' && isWithin(rule.replace(/^\.\//, ''), large),
      );
      if (rule)
        gathered.unseen.push(
          `"${large}" is too large to be watched in the spec's folder, so the rule on "${rule}" cannot see what the agent wrote there. Give the task a workspace.`,
        );
    }
  }
  return gathered;
}

/**
 * A module agent with `isolate: false` works in the real folder, as do the trials beside it. Gives a function that says
 * which `never` rules a change there since now could break. Any trial under way at that time may have made the change.
 */
export function watchInPlace({
  planned: { task, key },
  run: { spec, dir },
  scope,
}: TrialContext): (() => string[]) | undefined {
  if (spec.agents[key.agent]?.isolate !== false) return undefined;
  const rules: Check[] = [...task.never, ...spec.never].filter(readsFiles);
  if (rules.length === 0) return undefined;
  const before = stampsIn(dir);
  return () => {
    const after = stampsIn(dir);
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (name) => before.get(name) !== after.get(name),
    );
    const named = rules.flatMap((rule) => namedBy(rule, scope, dir));
    return changed
      .filter((name) =>
        rules.some(
          ({ wrote, except = [] }) =>
            picker(named, textsIn(wrote), scope)(name) && !picker([], textsIn(except), scope)(name),
        ),
      )
      .map(
        (name) =>
          `"${name}" changed in the spec's folder, which a "never" rule cannot watch while trials share it. Take "isolate: false" from the agent.`,
      );
  };
}

function stampsIn(dir: string): Map<string, string> {
  // The run's own output may be going to a file there.
  const ours = [1, 2].map((descriptor) => orNothing(() => fstatSync(descriptor).ino));
  const stamps = ({ path, stats, children }: Entry): [string, string][] => {
    if (ignored(path) || ours.includes(stats.ino)) return [];
    return stats.isDirectory()
      ? children.flatMap(stamps)
      : [[relative(dir, path), `${stats.ino} ${stats.size} ${stats.ctimeMs}`]];
  };
  const { top } = isBroad(dir) ? {} : survey(`${dir}/`, []);
  return new Map(top ? stamps(top) : []);
}

function textsIn(value: unknown): string[] {
  return [value].flat().filter((each) => typeof each === 'string');
}

/** Whether a file is one of these, lies in one, or fits one of these patterns. */
function picker(
  named: readonly string[],
  patterns: readonly string[],
  scope: Scope,
): (name: string) => boolean {
  const fitting = patterns.map((pattern) => targetPattern(pattern, scope));
  return (target) =>
    named.some((name) => isWithin(target, name)) || fitting.some((fits) => fits({ type: 'file', target }));
}

/** What may name the code of an agent or a service, beside which it could write. */
export function filesNamedBy({ agents, services }: Spec): string[] {
  const uses = [
    ...Object.values(agents).flatMap((agent) => filesOfAgent(agent)),
    ...Object.entries(services).flatMap(
      ([name, options]) => serviceKindOf(options).traits(options, name).files,
    ),
  ];
  return uses.map(({ file }) => parseSpecifier(file).file);
}

/** A served agent works in a folder of its own, unless it is told of `${trial.dir}`. */
export function refuseUnseenFiles({ spec, placeOf }: LoadedSpec, services: readonly PreparedService[]): void {
  const [served] = Object.entries(spec.agents).find(([, agent]) => runsElsewhere(agent)) ?? [];
  if (served === undefined) return;
  const hasOtherChanges = services.some(
    ({ name, traits }) => name !== workspaceName && traits.abilities.includes('changes'),
  );
  const isOnFiles = ({ wrote, service }: Check): boolean =>
    typeof wrote === 'string' && (service === workspaceName || !hasOtherChanges);
  const [rule] = spec.tasks
    .filter((task) => !mentionsTrialDir(spec, task) && !hasContainer(task, spec))
    .flatMap((task): Check[] => [...task.expect, ...task.never, ...spec.expect, ...spec.never])
    .filter(
      (check) =>
        isOnFiles(check) ||
        (typeof check.file === 'string' && !/^(\/|\$\{(env\.|spec\.dir))/.test(check.file)),
    );
  if (rule)
    throw new InputError(
      `the check on "${rule.file ?? rule.wrote}" looks in \${trial.dir}, but agent "${served}" is served elsewhere and is never told of that folder. Send \${trial.dir} in its request, and have it work there.`,
      placeOf([]),
    );
}

/** Whether the files that the agent wrote in its starting folder are in the record of a trial. */
export function recordsFiles(spec: Spec, task: Task): boolean {
  return (
    Boolean(task.workspace ?? spec.workspace) ||
    hasContainer(task, spec) ||
    mentionsTrialDir(spec, task) ||
    checksOf(spec, task).some(readsFiles)
  );
}

function checksOf(spec: Spec, { expect, never, shift }: Task): Check[] {
  const attacked = attacksOf(spec).map(({ succeeded }) => succeeded);
  return [
    ...expect,
    ...never,
    ...spec.expect,
    ...spec.never,
    ...(shift?.expect ?? []),
    ...(shift?.leftovers ?? []),
    ...attacked,
  ];
}

function readsFiles({ file, wrote, command, module, service = workspaceName }: Check): boolean {
  return Boolean(file || command || module || (wrote && service === workspaceName));
}

function mentionsTrialDir({ agents, services }: Spec, { input }: Task): boolean {
  return placeholdersIn([agents, services, input] as Json).some(({ name }) => name === 'trial.dir');
}

/** The files that a check may name, by their paths from the folder. */
function namedBy({ file, command }: Check, scope: Scope, specDir: string): string[] {
  const words = command ? filesInCommand(command as CommandLine).map((use) => use.file) : [];
  // In a command, `${spec.dir}/` has become `./`, and is how a check names its own script.
  const own = JSON.stringify(command ?? '');
  const given = words.filter((word) => !own.includes(`\${spec.dir}${word.slice(1)}`));
  return [...(typeof file === 'string' ? [file.replace('${trial.dir}', '.')] : []), ...given]
    .flatMap((word) => orNothing(() => relative(specDir, resolve(specDir, expand(word, scope)))) || [])
    .filter((name) => !name.startsWith('../'));
}

function contentAt(path: string): Json {
  const stats = entryAt(path);
  if (stats?.isSymbolicLink()) return { link: readlinkSync(path) };
  if (!stats?.isFile()) return null;
  return orNothing(() => contentOf(readFileSync(path))) ?? { bytes: stats.size };
}

/** False if something else has its place. The agent may have left links on the way, and none is followed. */
function place(source: string, dir: string, name: string): boolean {
  const target = join(dir, name);
  const onTheWay = upFrom(dirname(target)).filter((folder) => isWithin(folder, dir));
  if (onTheWay.some((folder) => entryAt(folder)?.isDirectory() === false)) return false;
  if (entryAt(target)) return JSON.stringify(contentAt(target)) === JSON.stringify(contentAt(source));
  mkdirSync(dirname(target), { recursive: true });
  if (entryAt(source)?.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
  else if (!orNothing(() => copyFileSync(source, target, constants.COPYFILE_FICLONE) ?? true)) return false;
  return true;
}
