import type { Message, Tool } from '../../../core/model.ts';
import type { Usage } from '../../../core/trial.ts';
import { inputOf, outputOf, plainOf, type ToolUse, toolsOf, toolUseOf } from './content.ts';
import { type Span, textOf } from './span.ts';
import type { Node } from './tree.ts';
import { statedUsage } from './usage.ts';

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
