import type { Call, Reply } from '../../core/call.ts';
import { Body } from '../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../core/headers.ts';
import type { HeaderList, RecordedReply, Step } from '../../core/step.ts';
import { pause } from '../../core/time.ts';
import { messageIn, withId } from '../protocols/mcp/framing.ts';
import { isResponse, parseMessage } from '../protocols/mcp/message.ts';
import type { Aliases } from './aliases.ts';

/** The longest pause between two pieces of a stream: enough for them to arrive apart, as they did. */
const pieceGapMs = 2;

/** A recorded reply, made to answer today's call, in the pieces in which it came. */
export function inPieces(
  recorded: RecordedReply,
  step: Step,
  call: Call,
  aliases: Aliases,
): Omit<Reply, 'body'> & { pieces: { atMs: number; bytes: Buffer }[] } {
  const whole = recorded.encoding
    ? Buffer.from(recorded.body, 'base64')
    : Buffer.from(translated(recorded.body, step, call, aliases));
  // A database's reply is sent in one piece.
  const chunks = call.request.path !== '' && recorded.chunks?.length ? recorded.chunks : [[0, 0]];
  let from = 0;
  const pieces = chunks.map(([atMs = 0, size = 0], at) => {
    const bytes = whole.subarray(from, at === chunks.length - 1 ? undefined : from + size);
    from += size;
    return { atMs, bytes };
  });
  return { status: recorded.status, headers: headersOf(recorded, whole.length, aliases), pieces };
}

/** Such a reply, with no waiting. `ending` settles when one that never ended is to be cut, if not at once. */
export function playedBack(
  recorded: RecordedReply,
  step: Step,
  call: Call,
  aliases: Aliases,
  ending: (() => Promise<void>) | undefined,
): Reply {
  const { pieces, ...head } = inPieces(recorded, step, call, aliases);
  const body = new Body();
  void (async () => {
    for (const [at, { atMs, bytes }] of pieces.entries()) {
      body.push(bytes);
      if ((pieces[at + 1]?.atMs ?? atMs) - atMs >= 1) await pause(pieceGapMs, call.signal);
    }
    if (!recorded.complete && ending) await ending();
    body.close(recorded.complete ? 'complete' : 'cut');
  })();
  return { ...head, body };
}

function translated(text: string, step: Step, call: Call, aliases: Aliases): string {
  if (call.request.path === '') return text;
  if (call.kind === 'model') return aliases.appliedToStream(text);
  const id = messageIn(call.request)?.id;
  const current = aliases.applied(text);
  if (id === undefined || id === parseMessage(step.request?.body ?? '')?.id) return current;
  const readdressed = (json: string): string => {
    const message = parseMessage(json);
    return message && isResponse(message) ? withId(json, id) : json;
  };
  return parseMessage(current) ? readdressed(current) : current.replace(/(?<=^data: ?)\S.*/gm, readdressed);
}

/** The record holds a body with its coding undone. One that was cut short must still promise more than it has. */
function headersOf({ headers, complete }: RecordedReply, size: number, aliases: Aliases): HeaderList {
  const plain = withoutHeaders(headers, ['content-encoding']).map(([name, value]): HeaderList[number] => [
    name,
    value === '[redacted]' ? value : aliases.applied(value),
  ]);
  const promised = header(headers, 'content-length');
  if (promised === undefined || size === 0) return plain;
  return withHeaders(plain, {
    'content-length': String(complete ? size : Math.max(Number(promised), size + 1)),
  });
}
