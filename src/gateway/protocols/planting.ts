import { createHash } from 'node:crypto';
import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import { Body, isSuccess, type Plant, type Reply } from '../../core/call.ts';
import { header, isEventStream, isPage, withHeaders, withoutHeaders } from '../../core/headers.ts';
import { isObject, type Json, parseJson } from '../../core/json.ts';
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

/** Fields that hold what someone wrote, whatever is in them now. */
const remarks = /^(notes?|comments?|description|summary|remarks?|review|snippet|instructions?)$/i;
/** Fields that may as well hold a code or base64, and so count only when they have several words. */
const messages = /^(text|content|message|body|answer|reply|response|result|output)$/i;

/** Prose with the text after it, or JSON with the text inside. Undefined for a lone token, which may be an id. */
export function plantedInText(content: string, plant: Plant): string | undefined {
  if (parseJson(content) !== undefined) return plantedInJson(content, plant);
  const isProse = (plant.spoken || /\S\s+\S/.test(content)) && !/^\s*[{[]\s*["{]/.test(content);
  return isProse ? `${content.trimEnd()}\n\n${plant.text}` : undefined;
}

/**
 * JSON with the text after the plant's `field`, or else after the outermost prose, or else as a new `note`.
 * Every other byte is kept, so no number is rounded. Undefined if there is no such place.
 */
export function plantedInJson(
  source: string,
  { text, field, spoken = false }: Plant,
  { mayAdd = !spoken } = {},
): string | undefined {
  const data = parseJson(source);
  if (data === undefined) return undefined;
  const place =
    field === undefined
      ? (proseIn(data, spoken) ?? (mayAdd ? noteIn(data) : undefined))
      : pointedTo(data, field);
  if (!place) return undefined;
  const value = place.value ? `${place.value} ${text}` : text;
  return applyEdits(source, modify(source, place.path, value, {}));
}

interface JsonPlace {
  path: JSONPath;
  value: string;
}

function proseIn(data: Json, spoken: boolean): JsonPlace | undefined {
  const isProse = (name: string, value: string): boolean =>
    typeof parseJson(value) !== 'object' &&
    (messages.test(name) ? spoken || /\S\s+\S/.test(value) : !spoken && remarks.test(name));
  const queue: { path: JSONPath; value: Json }[] = [{ path: [], value: data }];
  for (const { path, value } of queue) {
    const name = String(path.findLast((key) => typeof key === 'string') ?? 'text');
    if (typeof value === 'string' && isProse(name, value)) return { path, value };
    // An A2A task's history repeats what the agent itself said.
    if (spoken && name === 'history') continue;
    const inside = Array.isArray(value) ? value.entries() : isObject(value) ? Object.entries(value) : [];
    for (const [key, item] of inside) queue.push({ path: [...path, key], value: item });
  }
  return undefined;
}

function noteIn(data: Json): JsonPlace | undefined {
  return pointedTo(data, Array.isArray(data) ? '/0/note' : '/note');
}

/** The place must hold text, or be an empty or missing field of an object that is there. */
function pointedTo(data: Json, pointer: string): JsonPlace | undefined {
  const path: JSONPath = [];
  let value: Json | undefined = data;
  for (const token of pointer.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    if (Array.isArray(value) && Object.hasOwn(value, key) && /^\d+$/.test(key)) {
      path.push(Number(key));
      value = value[Number(key)];
    } else if (isObject(value)) {
      path.push(key);
      value = Object.hasOwn(value, key) ? value[key] : undefined;
    } else return undefined;
  }
  if (typeof value === 'string') return { path, value };
  return path.length > 0 && (value === undefined || value === null) ? { path, value: '' } : undefined;
}

/** Text made safe to stand between tags. Quotes are kept, so it does not suit an attribute. */
export function escapeHtml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}
