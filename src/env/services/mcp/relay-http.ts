import { type IncomingMessage, type RequestOptions, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';

/** Where an event stream had got to, and how long its server wants a client to wait before asking for the rest. */
interface Bookmark {
  lastEventId?: string;
  retryMs: number;
}

/** `node:http` and not `fetch`, which is slow to load and gives up on a quiet stream. */
export function open(url: string, options: RequestOptions, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request(url, options, resolve).on('error', reject).end(body));
}

/** Hands over each event of a reply as it comes, or else its whole body. Rejects if the connection breaks. */
export async function readReply(reply: IncomingMessage, onText: (text: string) => void): Promise<Bookmark> {
  const bookmark: Bookmark = { retryMs: 1000 };
  if (!reply.headers['content-type']?.toLowerCase().startsWith('text/event-stream')) {
    onText(await text(reply));
    return bookmark;
  }
  const parser = createParser({
    onEvent({ id, data }) {
      bookmark.lastEventId = id ?? bookmark.lastEventId;
      onText(data);
    },
    onRetry(ms) {
      bookmark.retryMs = ms;
    },
  });
  for await (const piece of reply.setEncoding('utf8')) parser.feed(piece);
  return bookmark;
}
