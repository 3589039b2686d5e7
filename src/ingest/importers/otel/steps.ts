import { parseJson } from '../../../core/json.ts';
import type { Message, ToolCall } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { numbered, type StepDraft } from '../steps.ts';
import { type ModelCall, routeOf, toolUsesIn } from './calls.ts';
import { outputOf, type ToolUse } from './content.ts';
import type { TracedCall } from './messages.ts';
import { textOf } from './span.ts';
import type { Node } from './tree.ts';

/** What counts as a step, beside model and tool spans. */
export interface StepScope {
  /** HTTP requests, other than a model's. */
  routes?: boolean;
  /** Those of a trace with no agent, model or tool span too. */
  agentless?: boolean;
}

/** Model calls and tool calls by their start, on a clock that begins at `zeroMs`. */
export function stepsOf(
  nodes: readonly Node[],
  calls: readonly ModelCall[],
  zeroMs: number,
  scope: StepScope,
): Step[] {
  const uses = toolUsesIn(nodes);
  const { unseen, renamed } = pairUp(askersIn(nodes, calls), uses);
  const models = new Map(calls.map((call) => [call.node, call]));
  const results = new Map(
    calls.flatMap(({ input }) =>
      input.flatMap(({ toolCallId, content }) => (toolCallId ? [[toolCallId, content] as const] : [])),
    ),
  );
  const since = (ms: number | null): number | null =>
    ms === null ? null : Math.round((ms - zeroMs) * 10) / 10;

  const drafts = nodes.flatMap((node): StepDraft[] => {
    const { span, owner, role } = node;
    const ran = { startMs: since(span.startMs), endMs: since(span.endMs), error: span.error, reached: true };
    const [call, use] = [models.get(node), uses.get(node)];
    if (use) {
      const asked = renamed.get(use);
      const toolCall = asked && { ...asked, askedAt: 0 };
      return [{ ...ran, ...toolStep(use, use.result ?? results.get(use.id)), ...(toolCall && { toolCall }) }];
    }
    // A result in a later prompt shows that the tool ran. Without one it cannot be told.
    const inferred = (unseen.get(node) ?? []).map((one) => ({
      ...toolStep(one, results.get(one.id)),
      reached: one.hosted || results.has(one.id) || null,
    }));
    if (call) return [{ ...ran, ...modelStep(call, uses.size > 0) }, ...inferred];
    if (inferred.length > 0) return inferred;
    const route = scope.routes && role !== 'judge' && owner?.role !== 'model' ? routeOf(span) : undefined;
    const service = textOf(span.attributes, 'peer.service') ?? null;
    return route ? [{ ...ran, kind: 'tool', name: route, service }] : [];
  });

  const steps = numbered(drafts);
  for (const { toolCall } of steps) {
    const asks = ({ completion }: Step): unknown =>
      completion?.toolCalls.some(({ id }) => id === toolCall?.id);
    if (toolCall) toolCall.askedAt = steps.find(asks)?.index ?? 0;
  }
  return steps;
}

/** The calls in each model's reply, and in the output of each agent whose model has no span, as with a remote one. */
function askersIn(nodes: readonly Node[], calls: readonly ModelCall[]): Map<Node, TracedCall[]> {
  const askers = new Map(calls.map(({ node, output }) => [node, askedIn(output)]));
  const wrappers = new Set(nodes.flatMap(({ role, owner }) => (/model|agent/.test(role) ? owner : [])));
  for (const node of nodes)
    if (node.role === 'agent' && !wrappers.has(node) && (node.owner || calls.length === 0))
      askers.set(node, askedIn(outputOf(node.span)));
  return askers;
}

/**
 * Gives each tool span the arguments that its model wrote, if it has none. `unseen` has the calls that no span
 * shows, and `renamed` those whose span has another name.
 */
function pairUp(
  askers: ReadonlyMap<Node, TracedCall[]>,
  uses: ReadonlyMap<Node, ToolUse>,
): { unseen: Map<Node, TracedCall[]>; renamed: Map<ToolUse, ToolCall> } {
  const free = new Set(uses.values());
  const renamed = new Map<ToolUse, ToolCall>();
  const ids = new Set([...askers.values()].flat().map(({ id }) => id));
  const claim = (asked: ToolCall): boolean => {
    const named = [...free].filter(({ name }) => name === asked.name);
    const open = named.filter(({ id }) => !id || !ids.has(id));
    const same = open.find((use) => JSON.stringify(use.arguments) === JSON.stringify(asked.arguments));
    const hasId = ({ id }: ToolUse): boolean => id !== '' && id === asked.id;
    const use = named.find(hasId) ?? same ?? open[0] ?? [...free].find(hasId);
    if (!use) return false;
    if (use.name !== asked.name) renamed.set(use, asked);
    use.arguments ??= asked.arguments;
    use.id ||= asked.id;
    return free.delete(use);
  };
  const unseen = new Map([...askers].map(([node, asked]) => [node, asked.filter((one) => !claim(one))]));
  return { unseen, renamed };
}

function askedIn(output: readonly Message[]): TracedCall[] {
  return output.flatMap(({ toolCalls = [] }) => toolCalls);
}

function toolStep({ name, arguments: given }: ToolCall, result: string | undefined): StepDraft {
  return { kind: 'tool', name, arguments: given, ...(result !== undefined && { result }) };
}

function modelStep(call: ModelCall, hasToolSpans: boolean): StepDraft {
  const { model, input, tools, output, usage = unknownUsage } = call;
  const text = output.flatMap(({ role, content }) => (role === 'assistant' && content) || []).join('\n');
  // An attribute over the exporter's length limit is cut, and is then no JSON.
  const isCut = /^\s*\[\s*\{\s*"(role|parts)"/.test(text) && parseJson(text) === undefined;
  const toolCalls = askedIn(output).filter(({ hosted }) => !hosted);
  return {
    ...(isCut && !hasToolSpans && { unread: "a model's output that was cut short" }),
    kind: 'model',
    name: 'model',
    prompt: { model: model ?? null, messages: input, tools },
    completion: { ...(model && { model }), text, toolCalls, usage },
  };
}
