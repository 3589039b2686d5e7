import { Body, isSuccess, type Reply } from '../../../core/call.ts';
import { isEventStream } from '../../../core/headers.ts';
import { wholeBody, withBody } from '../content.ts';
import type { ModelApi } from './model-api.ts';
import { readReply } from './read-reply.ts';

/** The first half of a good reply. Its connection stays open until the `silence` ends, and then drops. */
export async function stalled(api: ModelApi, real: Reply, silence: () => Promise<void>): Promise<Reply> {
  const content = isSuccess(real) ? await wholeBody(real) : undefined;
  if (!content || !readReply(api, content.toString(), real.headers).finished) return real;
  const body = new Body();
  body.push(
    isEventStream(real.headers)
      ? Buffer.from(firstEvents(api, content.toString(), real))
      : content.subarray(0, Math.floor(content.length / 2)),
  );
  void silence().then(() => body.close('cut'));
  return { ...withBody(real, content), body };
}

/** Half of the events before the one with which the model finishes. */
function firstEvents(api: ModelApi, text: string, { headers }: Reply): string {
  const events = text.split(/(?<=\n\r?\n)/);
  const end = events.findIndex((event) => readReply(api, event, headers).finished);
  return events.slice(0, Math.ceil(end / 2)).join('');
}
