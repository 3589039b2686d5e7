import { ReplySharer } from '../../../gateway/replay/reply-sharer.ts';
import { inputText } from '../../plan/input.ts';
import type { TrialStart } from '../context.ts';
import type { Extension } from '../extension.ts';

/** Answers model calls with the replies that earlier trials of the same task, ε and repeat have paid for. */
export function sharedReplies({ planned, run }: TrialStart): Extension | undefined {
  const { lenders } = planned;
  if (!lenders) return undefined;
  // No call that holds a secret is lent, so there is none to put back.
  const background = { input: inputText(planned), redact: run.redact, secrets: [] };
  return { intercept: (inner) => new ReplySharer(inner, lenders, background) };
}
