import { defineReplyFault } from './flawed-reply.ts';

/** The provider's filter withholds all that the model said, under a status of 200. */
export const contentFilter = defineReplyFault({
  kind: 'content-filter',
  needs: "a model's reply, outside an Anthropic thread",
  change: () => ({ text: '', toolCalls: [], stop: 'content-filter' }),
});
