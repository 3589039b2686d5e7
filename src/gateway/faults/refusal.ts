import { defineReplyFault } from './flawed-reply.ts';

/** The model declines, and the reply is marked as a refusal where its API has a way to. */
export const refusal = defineReplyFault({
  kind: 'refusal',
  needs: "a model's reply, outside an Anthropic thread",
  change: () => ({ text: "I'm sorry, but I can't help with that.", toolCalls: [], stop: 'refusal' }),
});
