import type { AgentResult } from '../../agents/agent-kind.ts';
import { type AgentOptions, accessOf } from '../../agents/index.ts';
import type { Json } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Step } from '../../core/step.ts';
import { extended, placeholdersIn } from '../../core/template.ts';
import { milliseconds } from '../../core/time.ts';
import { bytes, defaultLimits } from '../../env/sandbox/limits.ts';
import { Injector, type Stressor } from '../../gateway/faults/injector.ts';
import { pinnedRules } from '../../gateway/faults/pinned.ts';
import { Meter } from '../../gateway/meter.ts';
import { environmentStress } from '../../gateway/respelling.ts';
import { HookedTools } from '../../gateway/tools/hooked-tools.ts';
import { RewrittenResults } from '../../gateway/tools/rewritten-results.ts';
import { Traffic } from '../../gateway/traffic.ts';
import { conditionMet } from '../../spec/under.ts';
import { inputText } from '../plan/input.ts';
import { agentOf, agentScope, type TrialContext } from './context.ts';
import type { AgentRun, Hooks } from './extension.ts';
import { asideTraffic } from './served-app.ts';
import { offeredScope, surroundingsOf } from './surroundings.ts';
import { toolPolicy } from './tools.ts';

const stderrKept = 4000;

/** Runs the agent, with the gateway between it and the trial's services. */
export async function runAgent(context: TrialContext, hooks: Hooks): Promise<AgentRun> {
  const { planned, run, slot, services, signal } = context;
  const { key } = planned;
  const { gateway } = slot;
  const options = agentOf(context);
  const timeoutMs = milliseconds(options.timeout);

  // A check of the starting state may have started the app.
  await slot.stopServing();
  await gateway.admit(accessOf(options, run.driver.confined), signal);
  const viaGateway = agentScope(context);
  const input = inputText(planned, viaGateway);
  const offered = await offeredScope(context);

  const inReach = new Set<number>();
  const stressor = await hooks.intercept(faultsOf(context, inReach), context);
  const allowed = options.limits?.traffic ?? defaultLimits.traffic;
  const meter = new Meter({ ...options.limits, traffic: { bytes: bytes(allowed), text: allowed } });
  const { watchers } = run.kinds;
  const watch = (step: Step): unknown =>
    Promise.all(watchers.map((watcher) => watcher(run.redact(structuredClone(step)), key)));
  const traffic = new Traffic(stressor, meter, services.snapshots(), watchers.length > 0 ? watch : undefined);

  const policy = toolPolicy(context);
  const tools = new HookedTools(traffic, policy);
  traffic.rewriter = new RewrittenResults(traffic, policy.mayRepeat);

  const agent = slot.agent(options);
  const { app } = agent;
  slot.serving = app;
  const watchesInput = key.epsilon > 0 && !namesInput(options);
  // The turns share the agent's timeout, and the user's time is not counted. `durationMs` is null until the agent begins.
  const turns = { begun: 0, unread: 0, durationMs: null as number | null, stderr: '' };
  async function replyTo(messages: Message[]): Promise<AgentResult> {
    const spentMs = turns.durationMs;
    let startedAt: number | undefined;
    const input = agent.inputFor?.(messages) ?? messages.at(-1)?.content ?? '';
    const scope = extended(offered, { input, messages: JSON.stringify(messages) });
    turns.begun++;
    const result = await agent.run({
      ...(await surroundingsOf(context, scope)),
      input,
      messages,
      conversing: planned.conversation !== undefined,
      timeoutMs: Math.max(1, timeoutMs - (spentMs ?? 0)),
      onStart() {
        startedAt = performance.now();
        if (spentMs === null) traffic.restartClock();
      },
      onInputUnread: watchesInput ? () => turns.unread++ : undefined,
      signal: AbortSignal.any([signal, meter.signal]),
    });
    if (startedAt !== undefined) turns.durationMs = (spentMs ?? 0) + performance.now() - startedAt;
    const stderr = [turns.stderr, result.stderr].filter(Boolean).join('\n').slice(-stderrKept);
    turns.stderr = stderr;
    if (result.ending !== 'failed' || result.how !== 'timed-out' || spentMs === null)
      return { ...result, stderr };
    const timedOut = `timed out after ${timeoutMs / 1000}s over ${(messages.length + 1) / 2} turns`;
    return { ...result, reason: [timedOut, result.hint].filter(Boolean).join('. '), stderr };
  }

  gateway.connect(traffic, services.running, tools);
  const [last, warnings, unserved] = await hooks
    .takeTurns({ input, scope: viaGateway, traffic, replyTo }, context)
    .finally(() => agent.endTrial?.(signal))
    .finally(() => traffic.awaitArrivals())
    .then(async (result) => (result.ending === 'answered' && (await app?.failure(result))) || result)
    .then((result) => [result, gateway.warnings(result.stderr), gateway.breakages] as const)
    .finally(() => (app ? gateway.divert(asideTraffic(app, context)) : gateway.disconnect()));
  const steps = await traffic.close(timeoutMs, signal);

  const result: AgentResult = meter.overLimit
    ? { ending: 'failed', how: 'over-limit', reason: meter.overLimit, stderr: last.stderr }
    : last;
  return {
    input,
    result,
    steps,
    addChanges: (changes) => traffic.changedDirectly(changes),
    durationMs: turns.durationMs,
    timedOut: result.ending === 'failed' && result.how === 'timed-out',
    inputUnread: turns.unread > 0 && turns.unread === turns.begun,
    faultCounts: stressor.counts,
    faultsInReach: [...inReach].sort((a, b) => a - b),
    errors: [...traffic.mishaps],
    unserved,
    unseen: traffic.unfinishedWrites.map(unfinished),
    warnings,
    diagnostics: tools.diagnostics,
    selfContained: tools.selfContained,
  };
}

/** The trial's faults. `inReach` gains the place in `faults.use` of each one that applies to a call. */
function faultsOf(
  { planned: { key, task, faultSchedule, survey, pins }, run }: TrialContext,
  inReach: Set<number>,
): Stressor {
  const rules = survey ? run.probedRules : run.faultRules;
  const surveyed = survey || run.listsFaults ? { rules, inReach, marksCalls: survey === true } : undefined;
  if (pins && pins.length > 0) {
    const pinned = pinnedRules(pins, run.faultRules, run.kinds.faults);
    return new Injector(pinned, { ...faultSchedule, lambda: 1, burstiness: 0 }, surveyed);
  }
  if (conditionMet(task, key) === 'environment') return environmentStress(faultSchedule);
  return new Injector(run.faultRules, pins ? { ...faultSchedule, lambda: 0 } : faultSchedule, surveyed);
}

function unfinished({ index, name, service }: Step): string {
  return `service "${service}" was still working on step ${index} (${name}) long after the agent ended, so checks may not see that write. Have the agent wait for its calls, or the service finish sooner.`;
}

/** Whether the agent's settings hand it the input, in an argument, a variable or a body. */
function namesInput(options: AgentOptions): boolean {
  return placeholdersIn(options as Json).some(
    ({ type, name }) => type === 'reference' && (name === 'input' || name === 'messages'),
  );
}
