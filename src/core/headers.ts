import type { HeaderList } from './step.ts';

export function header(headers: HeaderList, name: string): string | undefined {
  return headers.find(([other]) => other.length === name.length && other.toLowerCase() === name)?.[1];
}

/** `names` are in lower case. */
export function withoutHeaders(headers: HeaderList, names: readonly string[]): HeaderList {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()));
}

/** The headers, with those of `replacements` in place of any by the same names. */
export function withHeaders(headers: HeaderList, replacements: Readonly<Record<string, string>>): HeaderList {
  const names = Object.keys(replacements).map((name) => name.toLowerCase());
  return [...withoutHeaders(headers, names), ...Object.entries(replacements)];
}

/** From Node's flat list of names and values. Headers about one connection (RFC 9110, 7.6.1) are left behind. */
export function endToEndHeaders(raw: readonly string[]): HeaderList {
  const headers: HeaderList = [];
  let named: string | undefined;
  for (let at = 0; at < raw.length; at += 2) {
    const [name = '', value = ''] = [raw[at], raw[at + 1]];
    const lower = name.toLowerCase();
    if (lower === 'connection') named ??= value.toLowerCase();
    if (!hopByHop.includes(lower)) headers.push([name, value]);
  }
  return named && named !== 'keep-alive' ? withoutHeaders(headers, named.split(/\s*,\s*/)) : headers;
}

/** Node's flat list. `Array.prototype.flat` is slow enough to show in the gateway's profile. */
export function flatHeaders(headers: HeaderList): string[] {
  const flat: string[] = [];
  for (const [name, value] of headers) flat.push(name, value);
  return flat;
}

const hopByHop = [
  'connection',
  'expect',
  'keep-alive',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

/** A body as text, in the charset that its headers give. With none, or an unknown one, that is UTF-8. */
export function bodyText(bytes: Buffer, headers: HeaderList): string {
  const charset = /charset="?([\w-]+)/i.exec(header(headers, 'content-type') ?? '')?.[1];
  try {
    const decoder = new TextDecoder(charset);
    // Without `stream`, Node 20 reads Windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return bytes.toString();
  }
}

export function isEventStream(headers: HeaderList): boolean {
  return header(headers, 'content-type')?.toLowerCase().startsWith('text/event-stream') ?? false;
}

export function isPage(headers: HeaderList): boolean {
  return header(headers, 'content-type')?.toLowerCase().startsWith('text/html') ?? false;
}

/** A credential without the scheme before it, such as "Bearer". */
export function withoutScheme(credential: string): string {
  return credential.replace(/^(Bearer|Basic|Token) /i, '');
}
