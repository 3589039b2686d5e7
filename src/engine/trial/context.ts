import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AgentOptions } from '../../agents/index.ts';
import { mapValues } from '../../core/json.ts';
import type { Models } from '../../core/own-model.ts';
import { hooksDir } from '../../core/package.ts';
import type { Redact } from '../../core/secrets.ts';
import { extended, type Scope } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import type { Environment } from '../../env/environment.ts';
import type { TrialPython } from '../../env/python/trial-python.ts';
import type { ChosenDriver } from '../../env/sandbox/drivers.ts';
import type { Project } from '../../env/services/project.ts';
import type { FaultRule } from '../../gateway/faults/mix.ts';
import type { MonitoredMessage } from '../../gateway/monitor.ts';
import type { Evidence } from '../../grade/checks/check.ts';
import { runsOutside } from '../../spec/containers.ts';
import { solverOf } from '../../spec/solutions.ts';
import type { LoadedSpec, NamedCheck, Task } from '../../spec/spec.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { checkProxy, containerAccess } from './container-access.ts';
import type { ModelBill } from './model-bill.ts';
import { type InitialStates, type PreparedService, type ServiceRestrictions, Services } from './services.ts';
import type { Slot, SlotOptions } from './slot.ts';

/** What is made once for a run, and shared by all of its trials. */
export interface RunContext extends LoadedSpec, SlotOptions {
  driver: ChosenDriver;
  project: Project;
  services: PreparedService[];
  models: Models;
  faultRules: FaultRule[];
  /** Those that a probe tries. */
  probedRules: FaultRule[];
  /** Whether the spec lists its faults one by one, so that each must reach some call. */
  listsFaults: boolean;
  /** By agent. */
  monitors: ReadonlyMap<string, TrialMonitor>;
  /** The values of `${secrets.NAME}`, by reference. */
  secrets: Record<string, string>;
  redact: Redact;
  initialStates: InitialStates;
}

/** Gives an agent's monitor for one trial. */
export type TrialMonitor = (python: TrialPython) => Promise<(message: MonitoredMessage) => unknown>;

/** What a trial starts with. */
export interface TrialStart {
  planned: PlannedTrial;
  run: RunContext;
  slot: Slot;
  /** Seatrial's own models. What they use goes on `bill`, apart from what the agent uses. */
  models: Models;
  bill: ModelBill;
  signal: AbortSignal;
  /** Default: the trial may use every service. */
  restrictions?: ServiceRestrictions;
  /** Takes the place of `evaluate` for the checks of the task and the spec. */
  evaluate?(check: RoleCheck, evidence: Evidence, services: Services): Promise<CheckResult>;
}

export interface RoleCheck {
  role: CheckResult['role'];
  check: NamedCheck;
}

/** A trial under way. */
export interface TrialContext extends TrialStart {
  environment: Environment;
  services: Services;
  /** `${trial.dir}` */
  dir: string;
  /** Once the services are up, references here lead to the services themselves, past the gateway. */
  scope: Scope;
  /** Each service's tables before the agent began. Empty until `readInitialState`. */
  tables: Evidence['tables'];
}

/** Starts no service yet, which is enough for a check that reads only the answer or the steps. */
export async function startEnvironment(start: TrialStart): Promise<TrialContext> {
  const { planned, run, slot, models, bill, signal, restrictions, evaluate } = start;
  const env = clockEnv(run.spec.clock);
  const project = run.project.open((name) => slot.folder('modules', name), env);
  const services = new Services(run.services, project, env, restrictions);
  const values = mapValues(planned.task.vars, ({ value }) => value);
  const environment = await environmentFor(start, services, values).catch((error: unknown) => {
    project.close();
    throw error;
  });
  const dir = environment.container?.dir ?? slot.folder('trial');
  const scope: Scope = {
    values,
    references: { 'trial.dir': dir, 'trial.id': planned.key.id, 'spec.dir': run.dir, ...run.secrets },
  };
  // Each field is listed, since adding to a spread object is slow in V8.
  return {
    planned,
    run,
    slot,
    models,
    bill,
    signal,
    restrictions,
    evaluate,
    environment,
    services,
    dir,
    scope,
    tables: {},
  };
}

export async function environmentFor(
  start: TrialStart,
  services: Services,
  values: Scope['values'],
): Promise<Environment> {
  const { planned, run, slot } = start;
  const agent = run.spec.agents[planned.key.agent];
  return run.driver.start({
    dir: slot.folder('trial'),
    task: { sandbox: planned.task.sandbox, values },
    agent: agent && { outside: runsOutside(agent, run.spec), memory: agent.limits?.memory },
    writable: (role) => [slot.folder(role), ...services.exposedFolders(slot)],
    gateway: slot.gateway,
    checkProxy: checkProxy(run.network, Boolean(run.spec.network?.allow.length)),
    serviceFiles: services.project.files,
  });
}

export async function startServices(context: TrialContext): Promise<void> {
  const { planned, slot, services, scope, signal } = context;
  await services.start(planned, scope, slot, signal, containerAccess(context));
  context.scope = services.direct(scope);
  // An agent that is already running is state too, which checks may read before it begins.
  await slot.agent(agentOf(context)).reset?.(context.scope, () => slot.folder('reset'), signal);
}

export function agentOf({ run, planned: { key, task } }: TrialStart): AgentOptions {
  const options = run.spec.agents[key.agent];
  if (!options) throw new Error(`the spec has no agent "${key.agent}"`);
  return run.spec.solving ? solverOf(task, options) : options;
}

/** Sets `tables`, and gives for each service the hash under which the run keeps its state. */
export async function readInitialState(context: TrialContext): Promise<Record<string, string>> {
  const initial = await context.run.initialStates.of(context.planned.task.id, context.services.running);
  context.tables = mapValues(initial, ({ tables }) => tables);
  return mapValues(initial, ({ hash }) => hash);
}

/** Leaves the slot empty for the next trial. */
export async function stopTrial({ services, environment, slot }: TrialContext): Promise<void> {
  await slot.stopServing();
  await services.stop();
  await environment.stop();
  slot.clear();
}

/** Does some work on fresh services, with no agent. */
export async function withServices<Result>(
  start: TrialStart,
  work: (context: TrialContext) => Promise<Result>,
): Promise<Result> {
  const context = await startEnvironment(start);
  try {
    await startServices(context);
    return await work(context);
  } finally {
    await stopTrial(context);
  }
}

/** The same trial and services, with the variables and checks of another task. */
export function withTask(context: TrialContext, task: Task): TrialContext {
  if (task === context.planned.task) return context;
  return {
    ...context,
    planned: { ...context.planned, task },
    scope: { ...context.scope, values: mapValues(task.vars, ({ value }) => value) },
  };
}

/** The scope as the agent has it: references lead to the gateway. */
export function agentScope({ scope, slot, services }: TrialContext): Scope {
  return extended(scope, slot.gateway.references(services.running));
}

const clockPreload = fileURLToPath(new URL('./clock-preload.cjs', import.meta.url));

/** The variables that give a trial's programs the spec's "now". The clock runs on from there, the same in all of them. */
function clockEnv(clock: string | undefined): Record<string, string> {
  if (clock === undefined) return {};
  const offsetMs = Date.parse(clock) - Date.now();
  return {
    SEATRIAL_CLOCK: new Date(clock).toISOString(),
    SEATRIAL_CLOCK_OFFSET_MS: String(offsetMs),
    NODE_OPTIONS: `--require ${JSON.stringify(clockPreload)}`,
    PYTHONPATH: join(hooksDir, 'python'),
  };
}
