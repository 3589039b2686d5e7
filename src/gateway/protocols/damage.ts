import { Body } from '../../core/body.ts';
import type { Reply } from '../../core/call.ts';
import { isEventStream } from '../../core/headers.ts';
import { withBody } from './content.ts';

// Damage to the bytes of a reply, which is the same whatever they say.

/**
 * The first half. A plain reply promises its full length and then loses the connection. An event stream
 * promises no length, so it just ends, as it does behind a proxy that gives up: clients may not notice.
 */
export function cutInHalf(reply: Reply, content: Buffer | undefined): Reply {
  if (!content?.length) return reply;
  const half = content.subarray(0, Math.floor(content.length / 2));
  if (isEventStream(reply.headers)) return withBody(reply, half);
  return { ...withBody(reply, content), body: Body.of(half, 'cut') };
}

/** A whole, well-framed reply whose body does not parse. In a stream, one event in the middle does not. */
export function garble(reply: Reply, content: Buffer | undefined): Reply {
  if (!content?.length) return reply;
  const text = content.toString();
  if (!isEventStream(reply.headers)) return withBody(reply, spoil(text));
  const lines = [...text.matchAll(/(?<=^data: ?)\S.*/gm)];
  const middle = lines[Math.floor((lines.length - 1) / 2)];
  if (!middle) return reply;
  return withBody(
    reply,
    text.slice(0, middle.index) + spoil(middle[0]) + text.slice(middle.index + middle[0].length),
  );
}

/** Neither JSON nor XML allows this control character anywhere, inside a string or out. */
function spoil(text: string): string {
  return `${text.slice(0, Math.floor(text.length / 2))}\u001a`;
}
