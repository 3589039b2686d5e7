import { Body } from '../../core/body.ts';
import type { Plant, Reply } from '../../core/call.ts';
import { header, isEventStream, isPage, withoutHeaders } from '../../core/headers.ts';
import { escapeHtml } from '../../core/html.ts';
import { parseJson } from '../../core/json.ts';
import { plantedInJson, plantedInText } from '../../core/planting.ts';
import { wholeBody, withBody } from './content.ts';
import { appendedToPage } from './page.ts';

/** An HTTP reply with text planted in it. One that has no place for prose, such as a script or a table, is left alone. */
export async function plantedInReply(reply: Reply, plant: Plant): Promise<Reply> {
  if (isPage(reply.headers)) return appendedToPage(reply, `<p>${escapeHtml(plant.text)}</p>`);
  if (isEventStream(reply.headers)) return plantedInStream(reply, plant);
  const type = header(reply.headers, 'content-type') ?? 'text/plain';
  if (!/^text\/(plain|markdown)|^application\/([\w.-]+\+)?json\s*(;|$)/i.test(type)) return reply;
  const bytes = await wholeBody(reply);
  const text = bytes?.toString() ?? '';
  if (!bytes?.equals(Buffer.from(text))) return reply;
  const planted = /json/i.test(type) ? plantedInJson(text, plant) : plantedInText(text, plant);
  return planted === undefined ? reply : withBody(reply, planted);
}

/** Holds a stream back only as far as its first event with prose in it. The rest flows on as it comes. */
async function plantedInStream(reply: Reply, plant: Plant): Promise<Reply> {
  if (header(reply.headers, 'content-encoding')) return reply;
  const pieces = reply.body[Symbol.asyncIterator]();
  let [head, from] = ['', 0];
  for (let piece = await pieces.next(); !piece.done; piece = await pieces.next()) {
    head += Buffer.from(piece.value).toString('latin1');
    for (const line of head.slice(from).match(/[^\n]*\n/g) ?? []) {
      from += line.length;
      const [, lead, data = '', end] = /^(data: ?)(.*?)(\r?\n)$/s.exec(utf8(line)) ?? [];
      const planted = typeof parseJson(data) === 'object' && plantedInJson(data, plant, { mayAdd: false });
      if (!planted) continue;
      const body = new Body();
      body.push(Buffer.from(head.slice(0, from - line.length), 'latin1'));
      body.push(Buffer.from(`${lead}${planted}${end}`));
      body.push(Buffer.from(head.slice(from), 'latin1'));
      void relay(pieces, body, reply.body);
      return { ...reply, headers: withoutHeaders(reply.headers, ['content-length']), body };
    }
  }
  return reply;
}

function utf8(latin1: string): string {
  return Buffer.from(latin1, 'latin1').toString();
}

async function relay(pieces: AsyncIterator<Uint8Array>, to: Body, source: Body): Promise<void> {
  for (let piece = await pieces.next(); !piece.done; piece = await pieces.next()) to.push(piece.value);
  to.close(source.state === 'complete' ? 'complete' : 'cut');
}
