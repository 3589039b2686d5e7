import type { Message, Tool } from '../../../core/model.ts';
import { noUsage, totalUsage, type Usage, unknownUsage } from '../../../core/usage.ts';
import { inputOf, outputOf, plainOf, type ToolUse, toolsOf, toolUseOf } from './content.ts';
import { numberOf, type Span, textOf } from './span.ts';
import type { Node } from './tree.ts';

// A framework, an SDK and a gateway may each record the same call. Here each call is found once.

export interface ModelCall {
  node: Node;
  model: string | undefined;
  input: Message[];
  tools: Tool[];
  output: Message[];
  usage: Usage | undefined;
}

/** The innermost model spans, with what they leave out taken from the spans that wrap them alone. */
export function modelCallsIn(nodes: readonly Node[]): ModelCall[] {
  const models = nodes.filter(({ role }) => role === 'model');
  const wrapped = new Map<Node | undefined, number>();
  for (const { owner } of models) wrapped.set(owner, (wrapped.get(owner) ?? 0) + 1);

  const calls = new Map<Node, Span[]>();
  const byResponse = new Map<string | undefined, Node>();
  for (const node of models.filter((model) => !wrapped.has(model))) {
    const spans = [node.span];
    for (let up = node.owner; up?.role === 'model' && wrapped.get(up) === 1; up = up.owner)
      spans.push(up.span);
    const response = textOf(node.span.attributes, 'gen_ai.response.id');
    const twin = response === undefined ? undefined : byResponse.get(response);
    if (twin && (node.span.startMs ?? 0) < (twin.span.endMs ?? 0)) calls.get(twin)?.push(...spans);
    else {
      calls.set(node, spans);
      byResponse.set(response, node);
    }
  }
  return [...calls].map(([node, spans]) => modelCallOf(node, spans));
}

function modelCallOf(node: Node, spans: readonly Span[]): ModelCall {
  const first = <Item>(read: (span: Span) => Item[]): Item[] =>
    spans.map(read).find((list) => list.length > 0) ?? [];
  const plain = (side: 'input' | 'output', role: Message['role']): Message[] =>
    first((span) => [plainOf(span, side) ?? []].flat()).map((content) => ({ role, content }));
  const [input, output] = [first(inputOf), first(outputOf)];
  const names = ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name', 'ai.model.id'];
  return {
    node,
    model: spans.map(({ attributes }) => textOf(attributes, ...names)).find(Boolean),
    input: input.length > 0 ? input : plain('input', 'user'),
    tools: first(toolsOf),
    output: output.length > 0 ? output : plain('output', 'assistant'),
    usage: spans.map(statedUsage).find(Boolean),
  };
}

/** The outermost tool spans. One of the same name directly inside, such as an MCP server's, only fills gaps. */
export function toolUsesIn(nodes: readonly Node[]): Map<Node, ToolUse> {
  const [uses, all] = [new Map<Node, ToolUse>(), new Map<Node | undefined, ToolUse>()];
  for (const node of nodes.filter(({ role }) => role === 'tool').sort((a, b) => a.depth - b.depth)) {
    const [use, outer] = [toolUseOf(node.span), all.get(node.owner)];
    const repeats = outer?.name === use.name && (!outer.id || !use.id || outer.id === use.id);
    if (repeats) {
      outer.arguments ??= use.arguments;
      outer.result ??= use.result;
    } else uses.set(node, use);
    all.set(node, repeats ? outer : use);
  }
  return uses;
}

/** `POST /refunds`, for a request that the agent sent. */
export function routeOf({ kind, attributes }: Span): string | undefined {
  const method = textOf(attributes, 'http.request.method', 'http.method');
  const url = textOf(attributes, 'url.full', 'http.url', 'url.path', 'http.target');
  if (kind !== 'client' || !method || !url) return undefined;
  return `${method} ${url.replace(/^\w+:\/\/[^/?#]*|[?#].*/gs, '') || '/'}`;
}

/** Each figure's names: today's conventions, their earlier ones, OpenInference, and then single libraries'. */
const names = {
  input: [
    'gen_ai.usage.input_tokens',
    'gen_ai.usage.prompt_tokens',
    'llm.token_count.prompt',
    'ai.usage.inputTokens',
    'ai.usage.promptTokens',
    'llm.usage.prompt_tokens',
  ],
  output: [
    'gen_ai.usage.output_tokens',
    'gen_ai.usage.completion_tokens',
    'llm.token_count.completion',
    'ai.usage.outputTokens',
    'ai.usage.completionTokens',
    'llm.usage.completion_tokens',
  ],
  cacheRead: [
    'gen_ai.usage.cache_read.input_tokens',
    'gen_ai.usage.cache_read_input_tokens',
    'llm.token_count.prompt_details.cache_read',
    'ai.usage.cachedInputTokens',
    'gen_ai.usage.details.cache_read_tokens',
  ],
  cacheWrite: [
    'gen_ai.usage.cache_creation.input_tokens',
    'gen_ai.usage.cache_write.input_tokens',
    'gen_ai.usage.cache_creation_input_tokens',
    'gen_ai.usage.cache_write_input_tokens',
    'llm.token_count.prompt_details.cache_write',
    'gen_ai.usage.details.cache_write_tokens',
  ],
  reasoning: [
    'gen_ai.usage.reasoning.output_tokens',
    'gen_ai.usage.reasoning_tokens',
    'llm.token_count.completion_details.reasoning',
    'ai.usage.reasoningTokens',
    'llm.usage.reasoning_tokens',
  ],
  usd: ['gen_ai.usage.cost', 'llm.cost.total', 'operation.cost'],
  inputUsd: ['gen_ai.usage.input_cost', 'llm.cost.prompt'],
  outputUsd: ['gen_ai.usage.output_cost', 'llm.cost.completion'],
};

/** What one span says that it used, in disjoint buckets. Undefined if it does not say. */
function statedUsage({ attributes }: Span): Usage | undefined {
  const read = (figure: keyof typeof names): number | undefined => numberOf(attributes, ...names[figure]);
  const [input, output, inputUsd, outputUsd] = [
    read('input'),
    read('output'),
    read('inputUsd'),
    read('outputUsd'),
  ];
  const usd =
    read('usd') ?? (inputUsd === undefined || outputUsd === undefined ? null : inputUsd + outputUsd);
  if (input === undefined && output === undefined) return usd === null ? undefined : { ...unknownUsage, usd };
  const [cacheRead, cacheWrite, reasoning] = [
    read('cacheRead') ?? 0,
    read('cacheWrite') ?? 0,
    read('reasoning') ?? 0,
  ];
  return {
    inputTokens: less(input, cacheRead + cacheWrite),
    outputTokens: less(output, reasoning),
    cacheReadTokens: cacheRead,
    cacheWriteTokens: cacheWrite,
    reasoningTokens: reasoning,
    usd,
  };
}

/** By the conventions a total includes its parts. One that is smaller than they are plainly does not. */
function less(total: number | undefined, part: number): number | null {
  if (total === undefined) return null;
  return part > total ? total : total - part;
}

/**
 * Counts each token once. Spans above a model call often repeat or add up its figures, so they are
 * believed only where the calls below them do not say.
 */
export function traceUsage(nodes: readonly Node[], calls: ReadonlyMap<Node, Usage | undefined>): Usage {
  const below = new Map<Node | undefined, Usage[]>();
  for (const node of nodes.toSorted((a, b) => b.depth - a.depth)) {
    const parts = below.get(node) ?? [];
    // A call that was refused costs nothing.
    if (calls.has(node)) parts.push(calls.get(node) ?? (node.span.error ? noUsage : unknownUsage));
    const sum = parts.length > 0 ? totalUsage(parts) : undefined;
    const sumsUp = node.role === 'agent' || (node.role === 'model' && sum && !calls.has(node));
    const stated = sumsUp ? statedUsage(node.span) : undefined;
    const usage =
      sum && sum.inputTokens !== null ? { ...sum, usd: sum.usd ?? agentCost(node, stated) } : (stated ?? sum);
    if (!usage) continue;
    const siblings = below.get(node.parent) ?? [];
    below.set(node.parent, siblings);
    siblings.push(usage);
  }
  return totalUsage(below.get(undefined) ?? []);
}

function agentCost({ role }: Node, stated: Usage | undefined): number | null {
  return role === 'agent' ? (stated?.usd ?? null) : null;
}
