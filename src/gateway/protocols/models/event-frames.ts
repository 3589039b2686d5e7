import type { EventStreamCodec } from '@smithy/core/event-streams';
import { createParser } from 'eventsource-parser';
import { Body, isSuccess, type Reply } from '../../../core/call.ts';
import { header, isEventStream, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { atPointer, isObject, type Json, parseJson } from '../../../core/json.ts';
import { textAt, without } from './fields.ts';
import type { ServerEvent } from './model-api.ts';

// Bedrock streams in AWS's binary frames, each with a checksum, and InvokeModel's hold base64. No secret could be
// hidden in those, and no id replaced. So inside the gateway, and in the record, such a stream is server-sent events.

type Frame = ReturnType<EventStreamCodec['decode']>;

const framesType = 'application/vnd.amazon.eventstream';

/** The event that stands for a frame which reports a failure. Its data is `{ error: { type, message } }`. */
const exception = 'exception';

export function exceptionEvent(type: string, details: Json | undefined): ServerEvent {
  return { event: exception, data: { error: { ...(isObject(details) && details), type } } };
}

/** A reply in frames as server-sent events, each as it arrives. Any other reply is given back. */
export function framesAsEvents(reply: Reply): Reply {
  if (!isSuccess(reply) || !header(reply.headers, 'content-type')?.startsWith(framesType)) return reply;
  return converted(reply, 'text/event-stream', async function* (codec) {
    let held = Buffer.alloc(0);
    for await (const bytes of reply.body) {
      held = Buffer.concat([held, bytes]);
      // A frame starts with its own length.
      while (held.length >= 4 && held.length >= held.readUInt32BE()) {
        const { headers, body } = codec.decode(held.subarray(0, held.readUInt32BE()));
        held = held.subarray(held.readUInt32BE());
        yield Buffer.from(eventText(headers, Buffer.from(body).toString()));
      }
    }
    if (held.length > 0) throw new Error('the stream ends inside a frame');
  });
}

function eventText(headers: Frame['headers'], payload: string): string {
  const field = (name: string): string => String(headers[`:${name}`]?.value ?? '');
  if (field('message-type') !== 'event') {
    const details = parseJson(payload) ?? { message: field('error-message') };
    const { data } = exceptionEvent(field('exception-type') || field('error-code'), details);
    return `event: ${exception}\ndata: ${JSON.stringify(data)}\n\n`;
  }
  const chunk = field('event-type') === 'chunk' ? textAt(parseJson(payload), '/bytes') : undefined;
  const text = chunk === undefined ? payload : Buffer.from(chunk, 'base64').toString();
  return `event: ${field('event-type')}\ndata: ${text.split(/\r\n?|\n/).join('\ndata: ')}\n\n`;
}

/** The other way. An event that was cut short becomes a frame that is. Any other reply is given back. */
export function eventsAsFrames(reply: Reply): Reply {
  if (!isEventStream(reply.headers)) return reply;
  return converted(reply, framesType, async function* (codec) {
    const frames: Uint8Array[] = [];
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ event = 'chunk', data }) => frames.push(codec.encode(frameOf(event, data))),
    });
    for await (const bytes of reply.body) {
      parser.feed(decoder.decode(bytes, { stream: true }));
      yield* frames.splice(0);
    }
    parser.feed('\n\n');
    yield* frames.map((frame) => frame.subarray(0, frame.length / 2));
  });
}

function frameOf(event: string, data: string): Frame {
  const error = event === exception ? atPointer(parseJson(data), '/error') : undefined;
  const [fields, payload] = isObject(error)
    ? [
        { 'message-type': 'exception', 'exception-type': String(error.type) },
        JSON.stringify(without(error, 'type')),
      ]
    : [
        { 'message-type': 'event', 'event-type': event },
        event === 'chunk' ? JSON.stringify({ bytes: Buffer.from(data).toString('base64') }) : data,
      ];
  const headers = Object.entries({ ...fields, 'content-type': 'application/json' }).map(([name, value]) => [
    `:${name}`,
    { type: 'string', value },
  ]);
  return { headers: Object.fromEntries(headers), body: Buffer.from(payload) };
}

/** The reply with another body, which breaks off where `convert` fails or the first one did. */
function converted(
  reply: Reply,
  contentType: string,
  convert: (codec: EventStreamCodec) => AsyncIterable<Uint8Array>,
): Reply {
  const body = new Body();
  async function fill(): Promise<void> {
    const { EventStreamCodec } = await import('@smithy/core/event-streams');
    const codec = new EventStreamCodec(
      (bytes) => Buffer.from(bytes).toString(),
      (text) => Buffer.from(text),
    );
    for await (const bytes of convert(codec)) body.push(bytes);
  }
  fill().then(
    () => body.close(reply.body.state === 'complete' ? 'complete' : 'cut'),
    () => body.close('cut'),
  );
  const headers = withHeaders(withoutHeaders(reply.headers, ['content-length']), {
    'content-type': contentType,
  });
  return { ...reply, headers, body };
}
