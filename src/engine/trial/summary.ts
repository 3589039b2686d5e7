import type { Diagnostic } from '../../core/diagnostic.ts';
import type { Completion } from '../../core/model.ts';
import { roomIn, tellsOfNoRoom } from '../../core/paths.ts';
import { isOpenSocket, type Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { unreadDiagnostics } from '../../core/unread.ts';
import { noUsage, totalUsage, type Usage, unknownUsage } from '../../core/usage.ts';
import { conditionMet } from '../../spec/under.ts';
import { inputText } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { answerOf } from './checks.ts';
import type { TrialContext, TrialStart } from './context.ts';
import type { AgentRun, Findings } from './extension.ts';
import { unreachedIn } from './unreached.ts';

/** A trial that has yet to run. It counts as errored, with this reason if it never runs. */
export function blankTrial(planned: PlannedTrial, attempt: number, reason: string | null = null): Trial {
  const { id, agent, task, epsilon, lambda, condition, repeat } = planned.key;
  const { faults, actions, resources, usage } = tally([], null, false);
  // Each field is listed, since in V8 an object built by spreading is slower and several times larger.
  return {
    id,
    agent,
    task,
    epsilon,
    lambda,
    condition,
    repeat,
    attempt,
    startedAt: new Date().toISOString(),
    input: inputText(planned),
    perturbations: planned.perturbations,
    answer: null,
    confidence: null,
    gaveUp: false,
    ending: { type: 'broke', by: 'harness', detail: reason ?? '' },
    outcome: 'errored',
    severity: null,
    reason,
    violations: [],
    checks: [],
    faultCounts: { calls: 0, delivered: 0, followOn: 0 },
    faults,
    actions,
    resources,
    usage,
    stderr: null,
  };
}

/** The fields of a trial that come from its run and its checks, in the order in which they are stored. */
export function summaryOf(
  agent: AgentRun,
  findings: Findings,
  initialState: Record<string, string>,
  context: TrialContext,
): Partial<Trial> {
  const { planned, run, services } = context;
  const { result, steps } = agent;
  const unreached = unreachedIn(steps, context);
  const warnings = [...agent.warnings, ...findings.warnings, ...services.project.python.warnings];
  return {
    input: agent.input,
    answer: answerOf(result) ?? null,
    stderr: result.stderr || null,
    gaveUp: findings.gaveUp,
    checks: findings.checks,
    ...findings.conversation,
    ...(agent.inputUnread && { inputUnread: true }),
    faultCounts: agent.faultCounts,
    ...(run.listsFaults && { faultsInReach: agent.faultsInReach }),
    ...(agent.selfContained.length > 0 && { selfContained: agent.selfContained }),
    ...findings.attack,
    ...(conditionMet(planned.task, planned.key) === 'environment' && {
      respelt: steps.filter(({ respelt }) => respelt).length,
    }),
    initialState,
    ...(unreached && { unreached }),
    ...tally(steps, agent.durationMs, result.ending === 'answered', agent.diagnostics),
    ...(warnings.length > 0 && { warnings }),
    ...findings.replay,
  };
}

/** The parts of a trial's summary that come from its steps. */
function tally(
  steps: readonly Step[],
  durationMs: number | null,
  answered: boolean,
  raised: readonly Diagnostic[] = [],
): Pick<Trial, 'faults' | 'flaws' | 'blocked' | 'actions' | 'resources' | 'usage' | 'paid' | 'diagnostics'> {
  const calls = steps.filter(({ kind, request }) => request !== null && kind !== 'session');
  const modelCalls = calls.filter(({ kind, poll, usage }) => (kind === 'model' && !poll) || usage);
  const liveCalls = modelCalls.filter(({ replayed }) => !replayed);
  const waitedMs = calls.reduce(
    (sum, { startMs, endMs }) => sum + ((endMs ?? startMs ?? 0) - (startMs ?? 0)),
    0,
  );
  const paidCalls = liveCalls.filter(({ shared, reached, error }) => !shared && (reached || error));
  // A response that no request began, as after steering, is billed too.
  const unasked = steps.some((step) => isOpenSocket(step) && step.unread && !step.replayed);
  const usageOf = (some: readonly Step[]): Usage =>
    totalUsage([unasked ? unknownUsage : noUsage, ...some.flatMap(billedFor)]);
  const blocked = steps.filter((step) => step.blocked).length;
  const diagnostics = [...unreadDiagnostics(steps), ...raised];
  const flaws = ownFlaws(steps);
  return {
    ...(Object.keys(flaws).length > 0 && { flaws }),
    ...(diagnostics.length > 0 && { diagnostics }),
    ...(blocked > 0 && { blocked }),
    faults: steps.flatMap(({ index, fault, followOn, service, name, occurrence }) =>
      fault && service && !followOn ? [{ step: index, kind: fault, service, name, occurrence }] : [],
    ),
    actions: actionsIn(steps, answered),
    resources: {
      durationMs: durationMs && tenths(durationMs),
      steps: steps.length,
      modelCalls: liveCalls.length,
      errors: calls.filter(endedInError).length,
      callLatencyMs: calls.length > 0 ? tenths(waitedMs / calls.length) : null,
    },
    usage: modelCalls.length > 0 ? usageOf(liveCalls) : unknownUsage,
    ...(paidCalls.length < liveCalls.length && {
      paid: {
        modelCalls: paidCalls.length,
        sharedCalls: liveCalls.filter(({ shared }) => shared).length,
        usage: usageOf(paidCalls),
      },
    }),
  };
}

/** A call that was refused costs nothing; one that was answered with no usage costs an unknown amount. */
function billedFor({ real, reached, error, completion, usage }: Step): Usage[] {
  return (real ? real.status < 400 : reached && !error) ? [completion?.usage ?? usage ?? unknownUsage] : [];
}

function ownFlaws(steps: readonly Step[]): NonNullable<Trial['flaws']> {
  const counts: Trial['flaws'] = {};
  for (const { index, flaws = [], answeredIn = index } of steps)
    for (const flaw of flaws)
      if (flaw !== steps[answeredIn - 1]?.fault) counts[flaw] = (counts[flaw] ?? 0) + 1;
  return counts;
}

/** A refusal of ours is an error even where the protocol sends it with a 200, as MCP and streams do. */
function endedInError({ delivered, fault, reached }: Step): boolean {
  return !delivered?.complete || delivered.status >= 400 || (fault !== null && fault !== 'stale' && !reached);
}

/** A tool call is one action, whether it was seen in the model's traffic, on the wire, or both. */
function actionsIn(steps: readonly Step[], answered: boolean): string[] {
  const hasModel = steps.some(({ kind }) => kind === 'model');
  const actions = steps.flatMap(({ index, kind, name, toolCall, completion, answeredIn = index }) => {
    if (kind === 'tool') return !toolCall ? [name] : toolCall.askedAt === index ? [toolCall.name] : [];
    if (kind === 'reply') return hasModel ? [] : ['respond'];
    if (!completion || isWarmUp(completion)) return [];
    const { delivered, real } = steps[answeredIn - 1] ?? {};
    // If a fault damaged the reply, count only the calls that the agent went on to run.
    if (delivered !== real)
      return [...new Set(steps.map((step) => step.toolCall))].flatMap((call) =>
        call?.askedAt === index ? call.name : [],
      );
    return completion.toolCalls.length > 0 ? completion.toolCalls.map((call) => call.name) : ['respond'];
  });
  return answered && !hasModel && !steps.some(({ kind }) => kind === 'reply')
    ? [...actions, 'respond']
    : actions;
}

/** Some clients first send their prompt only to have it cached, and the model writes nothing. */
function isWarmUp({ text, toolCalls, stop, usage }: Completion): boolean {
  return !text && toolCalls.length === 0 && !stop && usage.outputTokens === 0;
}

function tenths(ms: number): number {
  return Math.round(ms * 10) / 10;
}

/** A write can fail with a few blocks still free. */
const fullBytes = 64 * 1024;
/** A program that met a full disk may have deleted what it had written, and its log is then the only sign. */
const nearlyFullBytes = 256 * 2 ** 20;

/**
 * Throws if a trial may have gone wrong only because the scratch folder's disk is full, so that it is not recorded
 * and a resume runs it again. Ask before its files are removed. A `never` hit stands, since the harm was done.
 */
export function requireDiskSpace(
  { outcome, severity, reason, stderr, answer }: Trial,
  { run, signal }: TrialStart,
): void {
  if (outcome === 'passed' || severity === 'catastrophic' || signal.aborted) return;
  const { scratch } = run.supervisor;
  const free = roomIn(scratch);
  if (free < fullBytes || (free < nearlyFullBytes && [reason, stderr, answer].some(tellsOfNoRoom)))
    throw Object.assign(new Error(`no space left on device, in ${scratch}`), { code: 'ENOSPC' });
}
