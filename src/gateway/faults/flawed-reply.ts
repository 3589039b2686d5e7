import type { Call, Reply } from '../../core/call.ts';
import type { Flaw, Said, Tool, ToolCall } from '../../core/model.ts';
import type { Fault } from './fault.ts';

interface ReplyFault extends Pick<Fault, 'defaultWeight' | 'needs'> {
  kind: Flaw;
  /** What the model is to say instead. Undefined for a reply that cannot have this flaw. */
  change(said: Said, tools: readonly Tool[]): Said | undefined;
}

/** A fault that changes what a model says. The call's protocol writes that out in the provider's own form. */
export function defineReplyFault({ change, ...fault }: ReplyFault): Fault {
  async function rewriter(call: Call, real: Reply): Promise<(() => Reply) | undefined> {
    const draft = await call.protocol.draft?.(real, call.request, fault.kind);
    const changed = draft && change(draft.said, draft.tools);
    return changed && (() => draft.write(changed));
  }
  return {
    ...fault,
    probedByDefault: true,
    appliesTo: ({ protocol }) => protocol.draft !== undefined,
    fitsReply: async (call, real) => (await rewriter(call, real)) !== undefined,
    async inject(call, next) {
      const real = await next();
      return real && ((await rewriter(call, real))?.() ?? real);
    },
  };
}

/** The reply with one call changed: the last for which `change` gives something. */
export function withCallChanged(
  said: Said,
  change: (call: ToolCall) => Partial<ToolCall> | undefined,
): Said | undefined {
  const changes = said.toolCalls.map(change);
  const last = changes.findLastIndex(Boolean);
  if (last < 0) return undefined;
  return {
    ...said,
    toolCalls: said.toolCalls.map((call, at) => (at === last ? { ...call, ...changes[at] } : call)),
  };
}
