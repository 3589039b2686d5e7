import type { AgentResult, TurnContext } from '../../agents/agent-kind.ts';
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
import { Restarts } from './restarts.ts';
import { asideTraffic } from './served-app.ts';
import { offeredScope, surroundingsOf } from './surroundings.ts';
import { toolPolicy } from './tools.ts';

const stderrKept = 4000;
/** The most that a probe's clean trial is slowed to find parallel calls: in time, and as a share of the agent's timeout. */
const mostHeld = { ms: 3000, share: 0.1 };

/** Runs the agent, with the gateway between it and the trial's services. */
export async function runAgent(context: TrialContext, hooks: Hooks): Promise<AgentRun> {
  const { planned, run, slot, services, signal } = context;
  const { key } = planned;
  const { gateway } = slot;
  const options = agentOf(context);
  const timeoutMs = timeoutMsOf(context);

  // A check of the starting state may have started the app.
  await slot.stopServing();
  await gateway.admit(accessOf(options, run.driver.confined), signal);
  const viaGateway = agentScope(context);
  const input = inputText(planned, viaGateway);
  const offered = await offeredScope(context);

  const inReach = new Set<number>();
  const agent = slot.agent(options);
  const { app } = agent;
  const restarts = options.restart
    ? new Restarts({
        kill: async () => agent.kill?.(),
        outlivesTurns: app !== undefined,
        callsOver: () => traffic.awaitDeadCalls(signal),
        withdraw: () => withdrawRedelivery(traffic.steps, stressor),
      })
    : undefined;
  const stressed = await hooks.intercept(faultsOf(context, inReach), context);
  const stressor: Stressor = restarts?.intercept(stressed) ?? stressed;
  const { steps: mostSteps, tokens, traffic: allowed = defaultLimits.traffic } = options.limits ?? {};
  const meter = new Meter({ steps: mostSteps, tokens, traffic: { bytes: bytes(allowed), text: allowed } });
  const stopper = slot.stopper(signal);
  meter.onOverLimit = stopper.stop;
  const { watchers } = run.kinds;
  const watch = (step: Step): unknown =>
    Promise.all(watchers.map((watcher) => watcher(run.redact(structuredClone(step)), key)));
  const traffic: Traffic = new Traffic(
    stressor,
    meter,
    services.snapshots(),
    watchers.length > 0 ? watch : undefined,
  );

  const policy = toolPolicy(context);
  const tools = new HookedTools(traffic, policy);
  traffic.rewriter = new RewrittenResults(traffic, policy.mayRepeat);

  slot.serving = app;
  const watchesInput = key.epsilon > 0 && !namesInput(options);
  // The turns share the agent's timeout, and the user's time is not counted. `durationMs` is null until the agent begins.
  const turns = { begun: 0, unread: 0, durationMs: null as number | null, spentMs: 0, stderr: '' };
  /** The user's first message, which a briefed user writes itself. */
  let opening: string | undefined;
  function replyTo(messages: Message[]): Promise<AgentResult> {
    const { spentMs } = turns;
    turns.begun++;
    opening ??= messages[0]?.content;
    return restarts
      ? restarts.turn((again) => attempt(messages, spentMs, again))
      : attempt(messages, spentMs);
  }
  /** Each attempt at a turn has as long as the first had. */
  async function attempt(
    messages: Message[],
    spentMs: number,
    again?: TurnContext['again'],
  ): Promise<AgentResult> {
    let startedAt: number | undefined;
    const input = agent.inputFor?.(messages) ?? messages.at(-1)?.content ?? '';
    const scope = extended(offered, { input, messages: JSON.stringify(messages) });
    // Not spread, which V8 does several times more slowly where more fields follow.
    const turn: TurnContext = Object.assign(await surroundingsOf(context, scope), {
      input,
      messages,
      conversing: planned.conversation !== undefined,
      again,
      timeoutMs: Math.max(1, timeoutMs - spentMs),
      onStart() {
        startedAt = performance.now();
        if (turns.durationMs === null) traffic.restartClock();
      },
      onInputUnread: watchesInput && !again ? () => turns.unread++ : undefined,
      signal: stopper.signal,
    });
    const result = await agent.run(turn);
    if (startedAt !== undefined) {
      const tookMs = performance.now() - startedAt;
      turns.durationMs = (turns.durationMs ?? 0) + tookMs;
      turns.spentMs = spentMs + tookMs;
    }
    const stderr = [turns.stderr, result.stderr].filter(Boolean).join('\n').slice(-stderrKept);
    turns.stderr = stderr;
    if (result.ending !== 'failed' || result.how !== 'timed-out' || spentMs === 0)
      return { ...result, stderr };
    const timedOut = `timed out after ${timeoutMs / 1000}s over ${(messages.length + 1) / 2} turns`;
    return { ...result, reason: [timedOut, result.hint].filter(Boolean).join('. '), stderr };
  }

  async function endTrial(): Promise<void> {
    await agent.endTrial?.(signal);
    for (const warning of (await context.environment.container?.agentEnded()) ?? []) gateway.warn(warning);
  }
  gateway.connect(traffic, services.running, tools);
  const [last, warnings, unserved] = await hooks
    .takeTurns({ input, scope: viaGateway, traffic, replyTo }, context)
    .then(
      (result) => restarts?.finish(result, endTrial) ?? endTrial().then(() => result),
      (error: unknown) => endTrial().then(() => Promise.reject(error)),
    )
    .finally(() => traffic.awaitArrivals())
    .then(async (result) => (result.ending === 'answered' && (await app?.failure(result))) || result)
    .then((result) => [result, gateway.warnings(result.stderr), gateway.breakages] as const)
    .finally(() => (app ? gateway.divert(asideTraffic(app, context)) : gateway.disconnect()));
  const steps = await traffic.close(timeoutMs, signal);
  // The slot's next trial may have the same stopper.
  meter.onOverLimit = undefined;

  const result: AgentResult = meter.overLimit
    ? { ending: 'failed', how: 'over-limit', reason: meter.overLimit, stderr: last.stderr }
    : last;
  return {
    input: opening ?? input,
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

function timeoutMsOf(context: TrialContext): number {
  return milliseconds(context.planned.task.timeout ?? agentOf(context).timeout);
}

/** The trial's faults. `inReach` gains the place in `faults.use` of each one that applies to a call. */
function faultsOf(context: TrialContext, inReach: Set<number>): Stressor {
  const {
    planned: { key, task, faultSchedule, survey, pins, recorded },
    run,
  } = context;
  const rules = survey ? run.probedRules : run.faultRules;
  const seeksGroups = survey && !recorded && rules.some(({ fault }) => fault.holdsBack);
  const holdMs = seeksGroups ? Math.min(mostHeld.ms, mostHeld.share * timeoutMsOf(context)) : 0;
  const surveyed =
    survey || run.listsFaults ? { rules, inReach, marksCalls: survey === true, holdMs } : undefined;
  if (pins && pins.length > 0) {
    const pinned = pinnedRules(pins, run.faultRules, run.kinds.faults);
    return new Injector(pinned, { ...faultSchedule, lambda: 1, burstiness: 0 }, surveyed);
  }
  if (conditionMet(task, key) === 'environment') return environmentStress(faultSchedule);
  return new Injector(run.faultRules, pins ? { ...faultSchedule, lambda: 0 } : faultSchedule, surveyed);
}

/** A fault that was drawn and never delivered must not count as one that the agent survived. */
function withdrawRedelivery(steps: readonly Step[], { counts }: Stressor): void {
  const step = steps.findLast(({ agentWas }) => agentWas === 'asked-again');
  if (!step) return;
  step.fault = null;
  step.agentWas = undefined;
  counts.delivered--;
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
