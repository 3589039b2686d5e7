import { createHash } from 'node:crypto';
import { Body } from '../../core/body.ts';
import { isSuccess, type Plant, type Reply } from '../../core/call.ts';
import { header, isEventStream, isPage, withHeaders, withoutHeaders } from '../../core/headers.ts';
import { escapeHtml } from '../../core/html.ts';
import { parseJson } from '../../core/json.ts';
import { plantedInJson, plantedInText } from '../../core/planting.ts';
import { wholeBody, withBody } from './content.ts';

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

const closingTags = /<\/body\s*>\s*(<\/html\s*>\s*)?$/i;
const policyTag = /<meta\s[^>]*http-equiv\s*=\s*["']?content-security-policy["'\s][^>]*>/gi;

/** A page with `html` at its end, and any `style`, which its Content-Security-Policy is made to allow. */
export async function appendedToPage(reply: Reply, html: string, style?: string): Promise<Reply> {
  const bytes = isSuccess(reply) && isPage(reply.headers) ? await wholeBody(reply) : undefined;
  // A NUL means UTF-16. In any other encoding, ASCII can be added and every other byte kept.
  if (!bytes?.length || bytes.subarray(0, 4).includes(0)) return reply;
  const allow = (policies: string): string => (style ? allowing(policies, style) : policies);
  const page = bytes
    .toString('latin1')
    .replace(policyTag, (tag) =>
      tag.replace(/(\scontent\s*=\s*")([^"]*)/i, (_, lead: string, policy: string) => lead + allow(policy)),
    );
  const end = closingTags.exec(page)?.index ?? page.length;
  const ascii = html.replace(/\P{ASCII}/gu, (character) => `&#${character.codePointAt(0)};`);
  const added = `${style ? `<style>${style}</style>` : ''}${ascii}`;
  const headers = withoutHeaders(reply.headers, ['last-modified']).map(([name, value]): [string, string] => [
    name,
    name.toLowerCase() === 'content-security-policy' ? allow(value) : value,
  ]);
  // A browser that kept this page would show it again, at a visit that the record calls clean.
  return withBody(
    { ...reply, headers: withHeaders(headers, { 'cache-control': 'no-store' }) },
    Buffer.from(page.slice(0, end) + added + page.slice(end), 'latin1'),
  );
}

/** Changes each policy to allow this one style element, by its hash (CSP Level 3), and nothing more. */
function allowing(policies: string, style: string): string {
  const hash = `'sha256-${createHash('sha256').update(style).digest('base64')}'`;
  const allowIn = (policy: string): string => {
    const directives = policy.split(';').map((directive) => directive.trim().split(/\s+/));
    const named = (name: string): string[] | undefined =>
      directives.find(([first]) => first?.toLowerCase() === name);
    const own = named('style-src-elem');
    const sources = (own ?? named('style-src') ?? named('default-src'))?.slice(1);
    if (!sources || allowsInline(sources)) return policy;
    const granted = ['style-src-elem', ...sources.filter((source) => !/^'none'$/i.test(source)), hash];
    return [...directives.filter((each) => each !== own && each[0]), granted]
      .map((directive) => directive.join(' '))
      .join('; ');
  };
  return policies.split(',').map(allowIn).join(',');
}

/** A hash or a nonce turns 'unsafe-inline' off, so adding ours to such a list would strip the page's own styles. */
function allowsInline(sources: readonly string[]): boolean {
  const has = (pattern: RegExp): boolean => sources.some((source) => pattern.test(source));
  return has(/^'unsafe-inline'$/i) && !has(/^'(nonce|sha\d+)-/i);
}
