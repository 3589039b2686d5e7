import { Body } from '../../../core/body.ts';
import type { Reply } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import { wholeBody, withBody } from '../content.ts';
import { cutInHalf } from '../damage.ts';
import type { ModelApi } from './model-api.ts';

/** The start of a JSON string that is not empty, or of an object up to its first closing brace. */
const valueStart = /^("([^"\\]|\\.)+|\{[^}]*)/;
const longestLook = 200;

/** Cuts a reply inside a tool call's arguments, which is where a cut does most harm; with no call, in half. */
export async function cutShort(api: ModelApi, reply: Reply): Promise<Reply> {
  const content = await wholeBody(reply);
  const text = content?.toString() ?? '';
  const { piece, whole } = api.argumentsAt;
  const pieces = piece ? pointsWithin(text, piece) : [];
  const at = pieces[Math.floor(pieces.length / 2)] ?? pointsWithin(text, whole)[0];
  if (!content || at === undefined) return cutInHalf(reply, content);
  const kept = text.slice(0, at);
  return isEventStream(reply.headers)
    ? withBody(reply, kept)
    : { ...withBody(reply, content), body: Body.of(kept, 'cut') };
}

/** A position inside each of the values that follow the pattern. */
function pointsWithin(text: string, pattern: RegExp): number[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const start = match.index + match[0].length;
    const value = valueStart.exec(text.slice(start, start + longestLook));
    return value ? [start + Math.ceil(value[0].length / 2)] : [];
  });
}
