import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { AgentOptions } from '../../agents/index.ts';
import type { State } from '../../core/change.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Models } from '../../core/own-model.ts';
import type { CommandLine } from '../../core/schemas.ts';
import type { Redact } from '../../core/secrets.ts';
import { expand } from '../../core/template.ts';
import { openSandbox, type Sandbox } from '../../env/sandbox/sandbox.ts';
import type { Supervisor } from '../../env/sandbox/supervisor.ts';
import { serviceKindOf, workspaceTraits } from '../../env/services/index.ts';
import { openModels } from '../../env/services/model/own/open.ts';
import { Project } from '../../env/services/project.ts';
import type { PrepareContext, StartService, Traits } from '../../env/services/service-kind.ts';
import { laterCommits, workspaceName } from '../../env/services/workspace/options.ts';
import { prepareWorkspaces } from '../../env/services/workspace/workspace.ts';
import { type FaultRule, faultRules } from '../../gateway/faults/mix.ts';
import { Network } from '../../gateway/proxy/network.ts';
import { attacksOf } from '../../spec/attacks.ts';
import { listsFaults } from '../../spec/faults.ts';
import { redactorOf } from '../../spec/secrets.ts';
import { dependenciesOf } from '../../spec/services.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { requireSandboxForClaims, unconfinableKind } from './agent-access.ts';
import { sinkFor } from './attack.ts';
import { CarryOver } from './carry-over.ts';
import { hiddenFromAgents, sourcesOf } from './hidden-files.ts';
import { IdleControls } from './idle.ts';
import { InitialStates } from './initial-states.ts';
import { loadMonitors, type Monitors } from './monitor.ts';
import { filesNamedBy, refuseUnseenFiles } from './stray-files.ts';

export interface PreparedService {
  name: string;
  traits: Traits;
  dependencies: string[];
  start: StartService;
}

/** What is made once for a run, and shared by all of its trials. */
export interface RunContext extends LoadedSpec {
  supervisor: Supervisor;
  sandbox: Sandbox;
  /** Absolute paths of each agent's own code. */
  agentSources: ReadonlyMap<AgentOptions, readonly string[]>;
  network: Network;
  project: Project;
  services: PreparedService[];
  models: Models;
  faultRules: FaultRule[];
  /** Whether the spec chose those one by one, so that each must reach some call. */
  listsFaults: boolean;
  monitors: Monitors;
  /** The values of `${secrets.NAME}`, by reference. */
  secrets: Record<string, string>;
  redact: Redact;
  initialStates: InitialStates;
  idleControls: IdleControls;
  carryOver: CarryOver;
}

/** Loads fixtures and scripts, so that a broken one stops the run before any trial. */
export async function prepareRun(
  loaded: LoadedSpec,
  runDir: string | undefined,
  { supervisor, defer }: Pick<PrepareContext, 'supervisor' | 'defer'>,
  keepState: (state: State) => string,
): Promise<RunContext> {
  const { spec, kinds, dir: specDir, placeOf } = loaded;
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
  const sandbox = await openSandbox(
    {
      setting: spec.sandbox,
      place: placeOf(['sandbox']),
      specDir,
      hidden: [...answers, ...runs, ...laterCommits(spec.workspace, spec.tasks, specDir)],
      unconfinable: agents.flatMap((agent) => unconfinableKind(agent) ?? []),
      needed: commands.length > 0 || agents.some((agent) => !unconfinableKind(agent)),
    },
    supervisor,
  );
  requireSandboxForClaims(loaded, sandbox);
  const fill = await prepareWorkspaces(spec.workspace, { specDir, hidden, supervisor }).catch(
    (error: unknown) => {
      throw new InputError(`the workspace: ${messageOf(error)}`, placeOf(['workspace']));
    },
  );
  const project = new Project(specDir, filesNamedBy(spec), supervisor.scratch);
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
    sandbox,
    agentSources,
    project,
    network: new Network(spec),
    services,
    models: await openModels({ ...spec.models, paraphrase: undefined }, specDir, placeOf),
    monitors: await loadMonitors(loaded),
    faultRules: faultRules(spec.faults.use, kinds.faults),
    listsFaults: listsFaults(spec, kinds.faults),
    secrets: Object.fromEntries(
      Object.entries(spec.secrets).map(([name, template]) => [
        `secrets.${name}`,
        expand(template, { values: {}, references: {} }),
      ]),
    ),
    redact,
    initialStates: new InitialStates((state) => keepState(redact(state))),
    idleControls: new IdleControls(),
    carryOver: new CarryOver(),
  };
}
