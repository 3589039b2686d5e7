import type { AgentResult, Job } from '../agents/agent-kind.ts';
import type { AgentOptions } from '../agents/index.ts';
import type { Scene } from '../checks/check-kind.ts';
import { evaluate } from '../checks/evaluate.ts';
import { soundsLikeGivingUp } from '../checks/gave-up.ts';
import { mergeEnvironments } from '../core/environment.ts';
import { mapValues } from '../core/json.ts';
import type { Breakage } from '../core/service.ts';
import type { Step } from '../core/step.ts';
import type { Scope } from '../core/template.ts';
import { milliseconds } from '../core/time.ts';
import type { CheckResult, Trial } from '../core/trial.ts';
import { Meter } from '../gateway/meter.ts';
import { Traffic } from '../gateway/traffic.ts';
import { inputText } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { expandAll } from '../sandbox/command-line.ts';
import { privateEnvironment } from '../sandbox/environment.ts';
import { offerMcpConfig } from '../services/mcp/offer.ts';
import { environmentStress } from '../stress/environment.ts';
import { Injector } from '../stress/faults/injector.ts';
import { askConfidence } from './confidence.ts';
import { grade } from './grade.ts';
import type { Slot } from './slot.ts';
import type { Stage } from './stage.ts';
import { tally } from './tally.ts';
import { tenancyOf } from './tenancy.ts';
import type { World } from './world.ts';

interface Setting {
  stage: Stage;
  slot: Slot;
  world: World;
  dir: string;
  signal: AbortSignal;
}

/** The part of a trial between set-up and teardown: the agent's turn, then the checks. */
export async function play(
  planned: PlannedTrial,
  direct: Scope,
  setting: Setting,
): Promise<Partial<Trial> & { steps: Step[]; fatal?: string }> {
  const { stage, slot, world, dir, signal } = setting;
  const { key, task } = planned;
  const options = stage.spec.agents[key.agent];
  if (!options) throw new Error(`the spec has no agent "${key.agent}"`);
  await slot.gateway.admit(tenancyOf(options, stage.sandbox), signal);
  const viaGateway = extended(direct, slot.gateway.references(world.running));
  const input = inputText(planned, viaGateway);
  const mcpConfig = offerMcpConfig(stage.spec.services, viaGateway.references, slot.folder('agent'));

  const initial = await stage.initialStates.of(task.id, world.running);
  const respelling = key.condition === 'environment';
  const stressor = respelling
    ? environmentStress(planned.weather)
    : new Injector(stage.faultRules, planned.weather);
  const meter = new Meter(options.limits);
  const traffic = new Traffic(stressor, meter, world.snapshots(), (step) =>
    Promise.all(stage.kinds.watchers.map((watch) => watch(stage.redact(structuredClone(step)), key))),
  );
  const {
    result: ended,
    durationMs,
    warnings,
  } = await runAgent(options, input, extended(viaGateway, { input, ...mcpConfig }), traffic, {
    ...setting,
    cwd: (task.workspace ?? stage.spec.workspace) ? dir : stage.dir,
    signal: options.limits ? AbortSignal.any([signal, meter.signal]) : signal,
  });
  const steps = await traffic.close(signal);
  const result: AgentResult = meter.signal.aborted
    ? { ending: 'failed', reason: meter.signal.reason, stderr: ended.stderr }
    : ended;

  const answer = result.ending === 'errored' ? undefined : result.answer?.trim();
  const scene: Scene = {
    task: task.id,
    input,
    answer: answer ?? '',
    steps,
    dir,
    specDir: stage.dir,
    scope: extended(direct, { input }),
    env: () => ({ ...privateEnvironment(slot.folder('checks')), ...world.env }),
    tables: mapValues(initial, ({ tables }) => tables),
    service: (ability, name) => world.able(ability, name),
    start: (launch) =>
      stage.sandbox.start(launch, {
        writable: [dir, slot.folder('checks'), ...world.exposedFolders(slot)],
        gateway: null,
      }),
    signal,
  };
  // An agent that never ran can neither meet a check nor break a rule.
  const checks = result.ending === 'errored' ? [] : await runChecks(planned, scene, stage);
  const gaveUp =
    result.ending === 'answered' && (result.gaveUp === true || (await saysItGaveUp(scene, stage)));
  const stated = result.ending === 'answered' ? result.confidence : undefined;
  const timedOut = result.ending === 'failed' && result.reason.startsWith('timed out');
  const breakages: Breakage[] = [
    ...traffic.mishaps.map((reason) => ({ reason, survivable: false })),
    ...world.breakages(steps, { durationMs, timedOut }),
  ];
  return {
    input,
    answer: answer ?? null,
    confidence:
      stated ??
      (stage.spec.confidence && result.ending !== 'errored'
        ? await askConfidence(steps, world.running, signal)
        : null),
    gaveUp,
    ...grade({ result, checks, breakages, gaveUp }),
    checks,
    faultCounts: stressor.counts,
    ...(respelling && { respelt: steps.filter(({ respelt }) => respelt).length }),
    initialState: mapValues(initial, ({ hash }) => hash),
    ...tally(steps, durationMs, result.ending === 'answered'),
    ...(warnings.length > 0 && { warnings }),
    stderr: result.stderr || null,
    steps,
    fatal: breakages.find(({ fatal }) => fatal)?.reason,
  };
}

async function runAgent(
  options: AgentOptions,
  input: string,
  scope: Scope,
  traffic: Traffic,
  { stage, slot, world, dir, cwd, signal }: Setting & { cwd: string },
): Promise<{ result: AgentResult; durationMs: number | null; warnings: string[] }> {
  // With several models, the first in the spec is the one that the SDKs' variables lead to.
  const provided = Object.assign({}, ...stage.services.map(({ traits }) => traits.agentEnv).reverse());
  const env = mergeEnvironments(
    privateEnvironment(slot.folder('agent')),
    world.env,
    expandAll({ ...provided, ...options.env }, scope),
  );
  const confines = {
    writable: [dir, slot.folder('agent'), ...world.exposedFolders(slot)],
    gateway: slot.gateway,
  };
  const start: Job['start'] = (launch) => stage.sandbox.start(launch, confines);
  let startedAt: number | undefined;
  const onStart = (): void => {
    startedAt = performance.now();
    traffic.restartClock();
  };
  slot.gateway.connect(traffic, world.running);
  try {
    const result = await slot.agent(options).run({
      input,
      scope,
      env: await slot.gateway.environment(env, slot.folder('agent')),
      dir,
      cwd,
      start,
      timeoutMs: milliseconds(options.timeout),
      onStart,
      overdue: slot.gateway.overdue,
      signal,
    });
    const durationMs = startedAt === undefined ? null : performance.now() - startedAt;
    return { result, durationMs, warnings: slot.gateway.warnings(result.stderr) };
  } finally {
    slot.gateway.disconnect();
  }
}

/** One at a time, and `never` first, since a `command` check may change what is there. */
async function runChecks(
  { task }: PlannedTrial,
  scene: Scene,
  { spec, kinds }: Stage,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const role of ['never', 'expect'] as const) {
    for (const check of [...task[role], ...spec[role]])
      results.push(await evaluate(check, role, kinds.checks, scene));
  }
  return results;
}

async function saysItGaveUp(scene: Scene, { spec, kinds }: Stage): Promise<boolean> {
  if (!spec.gaveUp) return soundsLikeGivingUp(scene.answer);
  return (await evaluate(spec.gaveUp, 'expect', kinds.checks, scene)).outcome === 'passed';
}

function extended({ values, references }: Scope, more: Scope['references']): Scope {
  return { values, references: { ...references, ...more } };
}
