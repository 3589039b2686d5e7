import { Body, type HttpRequest, type Reply } from '../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../core/headers.ts';
import type { HeaderList } from '../../core/step.ts';
import { escapeRegExp } from '../../core/text.ts';
import { wholeBody } from './content.ts';

// A link to a service's own address would lead the agent past the gateway, out of the record and the faults.

/** Moves links from under some base URLs to another. It works on text, so all other bytes stay as they were. */
export class Relinker {
  readonly #to: string;
  readonly #toPath: string;
  readonly #absolute: RegExp;
  readonly #inJson: RegExp;
  /** A link with no host needs moving only if the base paths differ. */
  readonly #relative: { inHeader: RegExp; inJson: RegExp } | undefined;

  /** The first of `from` is the service's own base URL. */
  constructor(from: readonly [string, ...string[]], to: string) {
    this.#to = to.replace(/\/$/, '');
    this.#toPath = this.#to.replace(/^\w+:\/\/[^/]*/, '');
    const bases = from.map((url) => new URL(url));
    const address = bases
      .map((base) => `https?://${hostPattern(base)}${escapeRegExp(pathOf(base))}`)
      .join('|');
    this.#absolute = new RegExp(`(?<=^|<)(?:${address})(?=[/?#{>]|$)`, 'g');
    this.#inJson = new RegExp(`"(?<!\\\\")(?:${withEscapes(address)})${jsonEnd}`, 'g');
    const path = pathOf(new URL(from[0]));
    if (path === this.#toPath) return;
    const start = `${escapeRegExp(path)}(?!//)`;
    this.#relative = {
      inHeader: new RegExp(`(?<=^|<)(?=/)${start}(?=[/?#>]|$)`, 'g'),
      inJson: new RegExp(`(${linkKey}\\s*:\\s*")(?=\\\\?/)${withEscapes(start)}${jsonEnd}`, 'gi'),
    };
  }

  headers(headers: HeaderList): HeaderList {
    if (!this.#relative && !headers.some(([, value]) => value.includes('://'))) return headers;
    return headers.map(([name, value]) => {
      const local =
        this.#relative && /^link$|location$/i.test(name)
          ? value.replace(this.#relative.inHeader, (found, at: number) =>
              this.#rooted(value[at + found.length]),
            )
          : value;
      // These name a site, and lead nowhere.
      return [name, /^access-control-/i.test(name) ? value : local.replace(this.#absolute, () => this.#to)];
    });
  }

  /** Only strings that begin with the address are links. One with no host must also have a key such as `next`. */
  json(text: string): string {
    const local = this.#relative
      ? text.replace(this.#relative.inJson, (found, key: string, at: number) =>
          key.concat(this.#rooted(text[at + found.length])),
        )
      : text;
    return this.absoluteInJson(local);
  }

  /** False for most bodies, which are then never made into text. */
  mayBeIn(bytes: Buffer): boolean {
    return this.#relative !== undefined || bytes.includes(linkStart);
  }

  absoluteInJson(text: string): string {
    return text.replace(this.#inJson, () => `"${this.#to}`);
  }

  #rooted(next: string | undefined): string {
    return this.#toPath || (next === '/' || next === '\\' ? '' : '/');
  }
}

const linkStart = Buffer.from('"http');
const jsonEnd = '(?=[/?#{"]|\\\\/)';
const linkKey =
  '"(?:[\\w@.-]{0,60}(?:href|url|uri|link)|self|next|prev|previous|first|last|related|(?:next|prev|previous)_?page)"';

function pathOf({ pathname }: URL): string {
  return pathname.replace(/\/$/, '');
}

/** A server may know itself by another name for loopback, or, behind a proxy that ends TLS, by the other scheme. */
function hostPattern({ hostname, port }: URL): string {
  const loopback = ['127.0.0.1', 'localhost', '0.0.0.0', '[::1]'];
  const names = loopback.includes(hostname) ? loopback : [hostname];
  return `(?:${names.map(escapeRegExp).join('|')})${port ? `:${port}` : '(?::80|:443)?'}`;
}

/** JSON may write a slash as `\/`, as PHP does. */
function withEscapes(pattern: string): string {
  return pattern.replace(/\\?\//g, '\\\\?/');
}

function isJson(headers: HeaderList): boolean {
  return /^[^;]*json/i.test(header(headers, 'content-type') ?? '');
}

/** Latin-1 maps each byte to one character, so text in any encoding, cut anywhere, comes back as it was. */
function relinkedBytes(
  given: Uint8Array,
  links: Relinker,
  move: 'json' | 'absoluteInJson',
): Buffer | undefined {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  if (!links.mayBeIn(bytes)) return undefined;
  const text = bytes.toString('latin1');
  const moved = links[move](text);
  return moved === text ? undefined : Buffer.from(moved, 'latin1');
}

/** The ETag stays, since the agent may need it for a conditional write. */
function headersFor(content: Buffer, headers: HeaderList): HeaderList {
  const kept = withoutHeaders(headers, ['content-encoding', 'content-md5', 'content-digest', 'digest']);
  return withHeaders(kept, { 'content-length': String(content.length) });
}

/** The reply with the links in its headers and JSON moved. */
export async function relinked(given: Reply, links: Relinker): Promise<Reply> {
  const { status, body } = given;
  const headers = links.headers(given.headers);
  const reply = headers === given.headers ? given : { ...given, headers };
  if (!isJson(headers) || status === 206) return reply;
  if (!header(headers, 'content-length') && !header(headers, 'content-encoding'))
    return { ...reply, body: relinkedStream(body, links) };
  const whole = await wholeBody(reply);
  const content = whole && relinkedBytes(whole, links, 'json');
  return content ? { ...reply, headers: headersFor(content, headers), body: Body.of(content) } : reply;
}

/** The end of a piece, if it may be the start of a link or of its key. */
const unfinished = /\\$|\\?"[^"\s{},]*(?:"\s*(?::\s*(?:"[^"\s{},]*"?)?)?)?$/;
const longestUnfinished = 1000;

/** A body of no stated length may never end, so each piece is passed on as it comes. */
function relinkedStream(source: Body, links: Relinker): Body {
  const body = new Body();
  const pass = (text: string): void => body.push(Buffer.from(links.json(text), 'latin1'));
  void (async () => {
    let held = '';
    for await (const bytes of source) {
      const text = held + Buffer.from(bytes).toString('latin1');
      held = unfinished.exec(text.slice(-longestUnfinished))?.[0] ?? '';
      pass(text.slice(0, text.length - held.length));
    }
    pass(held);
    body.close(source.state === 'cut' ? 'cut' : 'complete');
  })();
  return body;
}

/** The request with the links in its JSON moved, as when the agent names a resource by the link that it was given. */
export function relinkedRequest(request: HttpRequest, links: Relinker): HttpRequest {
  const body = isJson(request.headers) ? relinkedBytes(request.body, links, 'absoluteInJson') : undefined;
  return body ? { ...request, headers: headersFor(body, request.headers), body } : request;
}
