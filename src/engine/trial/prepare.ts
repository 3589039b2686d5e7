import { mkdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import {
  type AgentOptions,
  accessOf,
  filesOfAgent,
  runsElsewhere,
  unconfinableKind,
} from '../../agents/index.ts';
import type { State } from '../../core/change.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { isWithin, namesIn, realPath } from '../../core/paths.ts';
import type { CommandLine, FileUse } from '../../core/schemas.ts';
import { expand } from '../../core/template.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { filesInCommand } from '../../env/sandbox/command-line.ts';
import { type ChosenDriver, chooseDriver } from '../../env/sandbox/drivers.ts';
import { Mirror } from '../../env/sandbox/mirror.ts';
import { serviceKindOf, workspaceTraits } from '../../env/services/index.ts';
import { openModels } from '../../env/services/model/own/open.ts';
import { Project } from '../../env/services/project.ts';
import type { PrepareContext } from '../../env/services/service-kind.ts';
import { laterCommits, workspaceName } from '../../env/services/workspace/options.ts';
import { prepareWorkspaces } from '../../env/services/workspace/workspace.ts';
import { faultRules } from '../../gateway/faults/mix.ts';
import { Network } from '../../gateway/proxy/network.ts';
import { attacksOf } from '../../spec/attacks.ts';
import { importedCode } from '../../spec/code.ts';
import { containersIn } from '../../spec/containers.ts';
import { faultsToProbe, listsFaults } from '../../spec/faults.ts';
import { refuseCopiedServices } from '../../spec/python-checks.ts';
import { redactorOf } from '../../spec/secrets.ts';
import { dependenciesOf } from '../../spec/services.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { RunContext } from './context.ts';
import { sinkFor } from './extensions/attack.ts';
import { loadMonitors } from './extensions/monitor.ts';
import { InitialStates, type PreparedService } from './services.ts';
import { filesNamedBy, refuseUnseenFiles } from './stray-files.ts';

/** Loads fixtures and scripts, so that a broken one stops the run before any trial. */
export async function prepareRun(
  loaded: LoadedSpec,
  runDir: string | undefined,
  { supervisor, defer }: Pick<PrepareContext, 'supervisor' | 'defer'>,
  keepState: (state: State) => string,
): Promise<RunContext> {
  const { spec, kinds, dir: specDir, placeOf } = loaded;
  refuseCopiedServices(loaded);
  const runs = [join(specDir, '.seatrial'), ...(runDir ? [resolve(runDir)] : [])];
  const hidden = [...loaded.hidden, ...runs];
  const agents = Object.values(spec.agents);
  const agentSources = new Map(agents.map((agent) => [agent, sourcesOf(agent, loaded)]));
  const checks = [
    ...[spec, ...spec.tasks].flatMap(({ expect, never }) => [...expect, ...never]),
    ...spec.tasks.flatMap(({ shift }) => [...(shift?.expect ?? []), ...(shift?.leftovers ?? [])]),
    ...attacksOf(spec).map(({ succeeded }) => succeeded),
  ];
  const commands = [...checks, spec.gaveUp ?? {}].flatMap((check) =>
    'command' in check ? [check.command as CommandLine] : [],
  );
  const answers = hiddenFromAgents(loaded, commands, [...agentSources.values()].flat());
  const named = filesNamedBy(spec);
  // A module service's relative paths start from our own working folder, so the services' copy must hold that too. An
  // agent's relative paths reach it only if the spec lies within it, and copying it for each slot can take seconds.
  const cwd = Object.values(spec.services).some((options) => 'module' in options) ? [process.cwd()] : [];
  const project = new Project(specDir, [...named, ...cwd], supervisor.scratch);
  const isApart = cwd.some((folder) => !isWithin(realPath(specDir) ?? specDir, folder));
  const mirror = isApart ? new Mirror(specDir, named, supervisor.scratch) : project.mirror;
  const driver = await chooseDriver(
    {
      setting: spec.sandbox,
      place: placeOf(['sandbox']),
      specDir,
      hidden: [...answers, ...runs, ...laterCommits(spec.workspace, spec.tasks, specDir)],
      unconfinable: agents.flatMap((agent) => unconfinableKind(agent) ?? []),
      needed: commands.length > 0 || agents.some((agent) => !unconfinableKind(agent)),
      containers: containersIn(spec),
      mirror: loaded.inPlace ? undefined : mirror,
    },
    supervisor,
  );
  requireSandboxForHosts(loaded, driver);
  const fill = await prepareWorkspaces(spec.workspace, { specDir, hidden, supervisor }).catch(
    (error: unknown) => {
      throw new InputError(`the workspace: ${messageOf(error)}`, placeOf(['workspace']));
    },
  );
  const services: PreparedService[] = [
    { name: workspaceName, traits: workspaceTraits, dependencies: [], start: fill },
    ...sinkFor(spec),
  ];
  for (const [name, options] of Object.entries(spec.services)) {
    const kind = serviceKindOf(options);
    const dir = join(supervisor.scratch, 'services', name);
    mkdirSync(dir, { recursive: true });
    const start = await kind
      .prepare(options, { name, specDir, dir, supervisor, project, defer })
      .catch((error: unknown) => {
        throw new InputError(`service "${name}": ${messageOf(error)}`, placeOf(['services', name]));
      });
    services.push({
      name,
      traits: kind.traits(options, name),
      dependencies: [workspaceName, ...dependenciesOf(name, spec.services)],
      start,
    });
  }
  refuseUnseenFiles(loaded, services);
  const redact = redactorOf(spec);
  return {
    ...loaded,
    supervisor,
    driver,
    agentSources,
    project,
    network: new Network(spec),
    services,
    models: await openModels({ ...spec.models, paraphrase: undefined }, specDir, placeOf),
    monitors: await loadMonitors(loaded),
    faultRules: faultRules(spec.faults.use, kinds.faults),
    probedRules: faultRules(faultsToProbe(spec, kinds.faults), kinds.faults),
    listsFaults: listsFaults(spec, kinds.faults),
    secrets: Object.fromEntries(
      Object.entries(spec.secrets).map(([name, template]) => [
        `secrets.${name}`,
        expand(template, { values: {}, references: {} }),
      ]),
    ),
    redact,
    initialStates: new InitialStates((state) => keepState(redact(state))),
  };
}

/** Outside the sandbox, a client that ignores the proxy reaches the real host. Only the user may take that risk. */
function requireSandboxForHosts({ spec, placeOf }: LoadedSpec, driver: ChosenDriver): void {
  if ((typeof spec.sandbox === 'string' ? spec.sandbox : spec.sandbox.mode) === 'off') return;
  for (const [service, { host, listen }] of Object.entries(spec.services)) {
    for (const [name, agent] of Object.entries(spec.agents)) {
      if (!host || accessOf(agent, driver.confined) === 'sandboxed') continue;
      // A served agent that is given another address for the service does not call its real host.
      if (runsElsewhere(agent) && (listen || JSON.stringify(agent).includes(`\${${service}.`))) continue;
      const [cause, remedy] = runsElsewhere(agent)
        ? [
            'is already running, so its calls cannot be redirected',
            `Pass it \${${service}.url}, or give the service "listen".`,
          ]
        : agent.isolate === false
          ? ['has "isolate: false", so it runs outside the sandbox', 'Remove "isolate: false".']
          : ['has no sandbox on this machine', driver.remedy];
      throw new InputError(
        `agent "${name}" could reach the real ${[host].flat().join(', ')}, since it ${cause}. To accept that risk, set "sandbox: off". Or: ${remedy}`,
        placeOf(['services', service, 'host']),
      );
    }
  }
}

type CodeFiles = Pick<LoadedSpec, 'code' | 'dir'>;

const script = /\.([cm]?[jt]sx?|py)$/;
const specName = /^seatrial\b.*\.(ya?ml|json)$/;

/** Absolute paths of an agent's own code: what the spec names, and what that imports. */
function sourcesOf(agent: AgentOptions, loaded: CodeFiles): string[] {
  const named = codeAmong(filesOfAgent(agent), loaded);
  return [...named, ...importsOf(named, loaded)];
}

/**
 * What a sandboxed agent must not see: the spec's own hidden files, the specs beside it, and the scripts that checks
 * and solutions run. Code that an agent itself is made of is shown, as when one file exports both the agent and a check.
 */
function hiddenFromAgents(
  loaded: LoadedSpec,
  checkCommands: readonly CommandLine[],
  sources: readonly string[],
): string[] {
  const folder = loaded.file ? dirname(resolve(loaded.file)) : loaded.dir;
  const specs = namesIn(folder).flatMap((name) => (specName.test(name) ? join(folder, name) : []));
  const solutions = loaded.spec.solving
    ? []
    : loaded.spec.tasks.flatMap(({ solution }) => filesInCommand(solution?.command));
  const scripts = codeAmong([...checkCommands.flatMap(ownFilesOf), ...solutions], loaded);
  // A check is shown only the hidden files that it names, so one that another imports must stay in sight.
  const needed = [...sources, ...scripts.flatMap((file) => importsOf([file], loaded))];
  return [
    ...loaded.hidden.filter((file) => !(script.test(file) && sources.includes(file))),
    ...specs,
    ...scripts.filter((file) => !needed.includes(file)),
  ];
}

/** A check starts in `${trial.dir}`, so it names its own files by `${spec.dir}`. Any other is the agent's work. */
function ownFilesOf(command: CommandLine): FileUse[] {
  const text = [command].flat().join(' ');
  return filesInCommand(command).filter(({ file }) => text.includes(`\${spec.dir}${file.slice(1)}`));
}

function codeAmong(uses: readonly FileUse[], { code, dir }: CodeFiles): string[] {
  const files = uses.map(({ file }) => resolve(dir, parseSpecifier(file).file));
  return [...new Set(files)].filter((file) => relative(dir, file) in code);
}

function importsOf(files: readonly string[], { dir }: CodeFiles): string[] {
  const code = Object.fromEntries(files.map((file) => [relative(dir, file), '']));
  return Object.keys(importedCode({ code, dir })).map((name) => resolve(dir, name));
}
