import { firstOf, type Span, textOf } from './span.ts';

export interface Node {
  span: Span;
  role: Role;
  parent: Node | undefined;
  /** The nearest model, tool, agent or judge above it. */
  owner: Node | undefined;
  depth: number;
}

/** One trace's spans by their start, each once, with its log records among its events. */
export function treeOf(spans: readonly Span[]): Node[] {
  const distinct = [...new Map(spans.map((span) => [span.spanId, span])).values()];
  const nodes = new Map<string | null, Node>();
  for (const span of distinct.filter(({ kind }) => kind !== 'log'))
    nodes.set(span.spanId, { span, role: roleOf(span), parent: undefined, owner: undefined, depth: 0 });
  for (const { parentId, events } of distinct.filter(({ kind }) => kind === 'log').sort(byStart)) {
    const node = nodes.get(parentId) ?? [...nodes.values()][0];
    if (node) node.span = { ...node.span, events: [...node.span.events, ...events] };
  }

  const below = new Map<string | null, Node[]>();
  for (const node of nodes.values()) {
    const siblings = below.get(node.span.parentId) ?? [];
    below.set(node.span.parentId, siblings);
    siblings.push(node);
  }
  const placed = new Set([...nodes.values()].filter(({ span }) => !nodes.has(span.parentId)));
  // Iterating a Set also visits the items added during the loop. Spans whose parents form a cycle stay at the top.
  for (const parent of placed) {
    const owner = ['glue', 'foreign'].includes(parent.role) ? parent.owner : parent;
    for (const child of below.get(parent.span.spanId) ?? []) {
      // What an evaluator calls is not the agent's work.
      const role = parent.role === 'judge' ? 'judge' : child.role;
      placed.add(Object.assign(child, { parent, owner, role, depth: parent.depth + 1 }));
    }
  }
  // Clocks are often no finer than a millisecond, so ties are common.
  return [...nodes.values()].sort(
    (a, b) => byStart(a.span, b.span) || a.depth - b.depth || (a.span.endMs ?? 0) - (b.span.endMs ?? 0),
  );
}

function byStart(a: Span, b: Span): number {
  return (a.startMs ?? 0) - (b.startMs ?? 0);
}

/** `glue` is the rest of what an agent's framework records; `foreign` has nothing to do with agents. */
type Role = 'model' | 'tool' | 'agent' | 'judge' | 'glue' | 'foreign';

/** What each convention calls its spans. The first attribute that a span has decides. */
const kinds: [attribute: string, roles: Partial<Record<Role, RegExp>>][] = [
  ['openinference.span.kind', { model: /^LLM$/i, tool: /^TOOL$/i, agent: /^AGENT$/i, judge: /^EVALUATOR$/i }],
  // Vercel's AI SDK.
  [
    'ai.operationId',
    {
      model: /\.do(Generate|Stream)$/,
      tool: /^ai\.toolCall$/,
      agent: /^ai\.(generate|stream)(Text|Object)$/,
    },
  ],
  [
    'gen_ai.operation.name',
    {
      model: /^(chat|text_completion|generate_content|call_llm|completion|chat[._]completions?|responses?)$/i,
      tool: /^execute_tool$/,
      agent: /^invoke_(agent|workflow)$/,
    },
  ],
  // OpenLLMetry.
  ['llm.request.type', { model: /^(chat|completion)$/ }],
  ['traceloop.span.kind', { tool: /^tool$/, agent: /^(agent|workflow)$/ }],
  ['mcp.method.name', { tool: /^tools\/call$/ }],
  ['langfuse.observation.type', { model: /^generation$/, tool: /^tool$/, agent: /^agent$/ }],
];

export function roleOf({ name, attributes }: Span): Role {
  // Google's ADK repeats parallel tool calls in a span of this name.
  if (/^execute_tool \(merged/.test(name)) return 'glue';
  for (const [attribute, roles] of kinds) {
    const kind = textOf(attributes, attribute);
    if (kind === undefined) continue;
    return (
      (Object.entries(roles).find(([, pattern]) => pattern.test(kind))?.[0] as Role | undefined) ?? 'glue'
    );
  }
  if (firstOf(attributes, 'gen_ai.tool.name', 'tool.name')) return 'tool';
  if (name.startsWith('invoke_agent') || name === 'agent run') return 'agent';
  const model = textOf(attributes, 'gen_ai.request.model', 'gen_ai.response.model', 'llm.model_name');
  if (model !== undefined) return /embed/i.test(`${name} ${model}`) ? 'glue' : 'model';
  return Object.keys(attributes).some((key) => /^(gen_ai|llm|seatrial)\./.test(key)) ? 'glue' : 'foreign';
}
