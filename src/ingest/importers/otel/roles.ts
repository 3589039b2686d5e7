import { firstOf, type Span, textOf } from './span.ts';

/** `glue` is the rest of what an agent's framework records; `foreign` has nothing to do with agents. */
export type Role = 'model' | 'tool' | 'agent' | 'judge' | 'glue' | 'foreign';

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
