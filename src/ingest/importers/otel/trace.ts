import type { Message } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import type { Trial } from '../../../core/trial.ts';
import { type ModelCall, modelCallsIn, routeOf, traceUsage } from './calls.ts';
import { inputOf, outputOf, plainOf } from './content.ts';
import { type Evaluation, evaluationsOf } from './evaluations.ts';
import { type Span, textOf } from './span.ts';
import { type StepScope, stepsOf } from './steps.ts';
import { type Node, treeOf } from './tree.ts';

/** What one trace says of an agent's work, before anyone grades it. */
export interface Trace
  extends Pick<Trial, 'startedAt' | 'input' | 'answer' | 'actions' | 'resources' | 'usage'> {
  id: string;
  /** The task that it says it is an attempt at. */
  task: string | undefined;
  steps: Step[];
  /** The error that the agent as a whole ended in. */
  crash: string | null;
  /** False if the span that holds all the others is missing, so that more may be. */
  whole: boolean;
  /** False if it has no span of an agent, a model or a tool. */
  hasAgent: boolean;
  /** Whether it records HTTP requests at all. */
  hasRoutes: boolean;
  evaluations: Evaluation[];
}

/** Undefined for a trace with no agent, model or tool in it, such as a health check's, unless `scope` takes those. */
export function traceOf(spans: readonly Span[], scope: StepScope = {}): Trace | undefined {
  const nodes = treeOf(spans);
  const work = nodes.filter(({ role }) => ['model', 'tool', 'agent'].includes(role));
  const first = work[0] ?? (scope.agentless ? nodes[0] : undefined);
  if (!first) return undefined;
  const tops = work.filter(({ owner }) => !owner);
  const around = holdersOf(tops);
  const frames = [...around, ...tops];
  const hasAgent = work.length > 0;
  const [startMs, endMs] = extent(hasAgent ? frames.filter(({ role }) => role !== 'foreign') : nodes);
  const calls = modelCallsIn(nodes);
  const steps = stepsOf(nodes, calls, startMs ?? 0, scope);
  const answer = answerOf(around, tops, calls);
  const orphans = nodes.filter(({ parent }) => !parent);
  const waits = steps.flatMap((step) =>
    step.startMs === null || step.endMs === null ? [] : step.endMs - step.startMs,
  );
  return {
    id: first.span.traceId,
    task: nodes.map(({ span }) => textOf(span.attributes, 'seatrial.task', 'test.case.name')).find(Boolean),
    startedAt: startMs === null ? null : new Date(startMs).toISOString(),
    input: questionOf(frames, calls),
    answer,
    steps,
    actions: actionsIn(steps, answer),
    resources: {
      durationMs: startMs === null || endMs === null ? null : tenths(endMs - startMs),
      steps: steps.length,
      modelCalls: calls.length > 0 ? calls.length : null,
      errors: steps.filter(({ error }) => error !== null).length,
      callLatencyMs: waits.length > 0 ? tenths(waits.reduce((a, b) => a + b) / waits.length) : null,
    },
    usage: traceUsage(nodes, new Map(calls.map(({ node, usage }) => [node, usage]))),
    crash: crashOf(around, tops),
    whole:
      nodes.some(({ span }) => span.entry) ||
      (hasAgent && orphans.length === 1 && !['model', 'tool'].includes(orphans[0]?.role ?? '')),
    hasAgent,
    hasRoutes: nodes.some(({ span }) => routeOf(span)),
    evaluations: nodes.flatMap(({ span }) => evaluationsOf(span)),
  };
}

/** The spans that hold all of the topmost work, from the outside in. */
function holdersOf(tops: readonly Node[]): Node[] {
  const held = new Map<Node, number>();
  for (const top of tops) for (let up = top.parent; up; up = up.parent) held.set(up, (held.get(up) ?? 0) + 1);
  const around = [...held].flatMap(([node, count]) => (count === tops.length ? node : []));
  return around.sort((a, b) => a.depth - b.depth);
}

/** An error that the agent went on from is no crash: only the outermost span and the last agent count. */
function crashOf(around: readonly Node[], tops: readonly Node[]): string | null {
  const last = tops.at(-1);
  const deciding = [
    ...around.slice(0, 1),
    ...(last && (last.role === 'agent' || around.length === 0) ? [last] : []),
  ];
  return deciding.map(({ span }) => span.error).find(Boolean) ?? null;
}

function extent(nodes: readonly Node[]): [number | null, number | null] {
  const times = nodes
    .flatMap(({ span }) => [span.startMs ?? [], span.endMs ?? []].flat())
    .sort((a, b) => a - b);
  return [times[0] ?? null, times.at(-1) ?? null];
}

/** The user's latest message: what comes before it in a prompt belongs to earlier turns. */
function questionOf(frames: readonly Node[], calls: readonly ModelCall[]): string {
  const outer = frames
    .filter(isAround)
    .map(({ span }) => lastBy('user', inputOf(span)) ?? plainOf(span, 'input'));
  return outer.find(Boolean) ?? calls.map(({ input }) => lastBy('user', input)).find(Boolean) ?? '';
}

function answerOf(
  around: readonly Node[],
  tops: readonly Node[],
  calls: readonly ModelCall[],
): string | null {
  // Of agents that took turns, the last one answered.
  const holders = [...around, ...tops.slice(-1)];
  const stated = holders
    .filter(isAround)
    .map(({ span }) => lastBy('assistant', outputOf(span)) ?? plainOf(span, 'output'));
  const last = calls.findLast(({ node }) => !isInTool(node)) ?? calls.at(-1);
  return stated.find(Boolean) ?? lastBy('assistant', last?.output ?? []) ?? null;
}

function isAround({ role }: Node): boolean {
  return role !== 'model' && role !== 'tool';
}

function isInTool(node: Node): boolean {
  for (let up = node.owner; up; up = up.owner) if (up.role === 'tool') return true;
  return false;
}

function lastBy(role: Message['role'], messages: readonly Message[]): string | undefined {
  return messages.findLast((message) => message.role === role && message.content)?.content;
}

function actionsIn(steps: readonly Step[], answer: string | null): string[] {
  const actions = steps.flatMap(({ kind, name, completion, error }, at) => {
    if (kind === 'tool') return name;
    // Where content is not captured, only the next step shows that the model asked for a tool.
    const asked = completion?.toolCalls.length || (!completion?.text && steps[at + 1]?.kind === 'tool');
    return asked || error ? [] : 'respond';
  });
  return answer && !steps.some(({ kind }) => kind === 'model') ? [...actions, 'respond'] : actions;
}

function tenths(ms: number): number {
  return Math.round(ms * 10) / 10;
}
