import { defineReplyFault } from './flawed-reply.ts';

/** Each tool call in the reply comes twice, under two ids. */
export const duplicateCall = defineReplyFault({
  kind: 'duplicate-call',
  needs: 'a tool call, where parallel calls are allowed',
  change: (said) =>
    said.toolCalls.length > 0
      ? { ...said, toolCalls: said.toolCalls.flatMap((call) => [call, { ...call, id: anotherId(call.id) }]) }
      : undefined,
});

/** Of the same length and alphabet, since providers check an id that comes back. Different ids stay different. */
function anotherId(id: string): string {
  return id.replace(/[a-z\d](?=[^a-z\d]*$)/i, (last) => {
    if (/\d/.test(last)) return 'abcdefghij'.charAt(Number(last));
    return last === last.toLowerCase() ? last.toUpperCase() : last.toLowerCase();
  });
}
