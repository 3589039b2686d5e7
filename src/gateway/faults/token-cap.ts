import { asText } from '../../core/json.ts';
import { defineReplyFault, withCallChanged } from './flawed-reply.ts';

/** The reply stops halfway through its last tool call, or else its text, and says that it ran out of tokens. */
export const tokenCap = defineReplyFault({
  kind: 'token-cap',
  needs: "a model's reply, outside an Anthropic thread",
  defaultWeight: 1,
  change(said) {
    const cut = withCallChanged(said, (call) => ({ arguments: firstHalf(asText(call.arguments)) }));
    if (!cut && !said.text) return undefined;
    return { ...(cut ?? { ...said, text: firstHalf(said.text) }), stop: 'token-cap' };
  },
});

function firstHalf(text: string): string {
  const characters = [...text];
  return characters.slice(0, Math.floor(characters.length / 2)).join('');
}
