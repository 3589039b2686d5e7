import { type Role, roleOf } from './roles.ts';
import type { Span } from './span.ts';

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
  // A set's loop takes in what is added on the way. Spans whose parents form a ring stay at the top.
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
