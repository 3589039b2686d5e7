import { pipeline, Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { HttpRequest, Reply } from '../../../core/call.ts';
import { Body, largestBodyBytes } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders, withoutScheme } from '../../../core/headers.ts';
import { soundsSecret } from '../../../core/secrets.ts';
import type { HeaderList } from '../../../core/step.ts';
import { type CloudOptions, cloudKeys } from './clouds/options.ts';
import { standInKey } from './providers.ts';

const keyHeaders = /^(authorization|(x-(goog-)?)?api-key)$/i;
const keyParameters = /^(api[-_]?)?key=/i;

/**
 * Puts the key wherever the agent put a key or the stand-in, and in the provider's own header.
 * With no key, the stand-in is dropped, and a key of the agent's own goes through.
 */
export function withKey(request: HttpRequest, key: string | undefined, keyHeader: string): HttpRequest {
  const [pathname = '', query] = request.path.split(/\?(.*)/s);
  const parameters = (query?.split('&') ?? []).flatMap((pair) => {
    if (!key) return pair.includes(standInKey) ? [] : pair;
    const isKey = keyParameters.test(pair) || pair.endsWith(`=${standInKey}`);
    return isKey ? `${pair.split('=')[0]}=${encodeURIComponent(key)}` : pair;
  });
  const headers = request.headers.flatMap(([name, value]): HeaderList => {
    if (!key) return value.includes(standInKey) ? [] : [[name, value]];
    return [[name, keyHeaders.test(name) ? credential(name, key) : value.replaceAll(standInKey, () => key)]];
  });
  return {
    ...request,
    path: parameters.length > 0 ? `${pathname}?${parameters.join('&')}` : pathname,
    headers: key ? withHeaders(headers, { [keyHeader]: credential(keyHeader, key) }) : headers,
  };
}

export type KeyOptions = CloudOptions & {
  upstream?: string;
  apiKey?: string;
  headers?: Record<string, string>;
};

/** The values among a service's options that are keys. It works on templates and on what they expand to. */
export function keysAmong(options: KeyOptions): string[] {
  const { upstream = '', apiKey, headers = {} } = options;
  const named = [...Object.entries(headers), ...new URLSearchParams(upstream.split('?')[1])];
  return [
    ...(apiKey ? [apiKey] : []),
    ...cloudKeys(options),
    ...named.flatMap(([name, value]) => (soundsSecret(name) ? value : [])),
  ];
}

function credential(header: string, key: string): string {
  return header.toLowerCase() === 'authorization' ? `Bearer ${key}` : key;
}

/** A shorter key is a placeholder such as "ollama", and hiding it would blot out ordinary words. */
const shortestKey = 8;

const decoders = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** An `Accept-Encoding` less the codings that could be neither recorded nor searched for a key. */
export function readableCodings(accepted: string): string {
  const readable = accepted
    .split(',')
    .filter((item) => decoders.has(item.split(';')[0]?.trim().toLowerCase()));
  return readable.join(',').trim() || 'identity';
}

/**
 * The reply with asterisks over any of the keys, so that lengths stay true. A stream is not held up: only bytes
 * that could be the start of a key wait for the next piece. A compressed body is passed on decoded.
 */
export function withoutEchoes(reply: Reply, keys: readonly string[]): Reply {
  const forms = keys
    .map((key) => withoutScheme(key).trim())
    .filter((key) => key.length >= shortestKey)
    .flatMap((key) => [key, encodeURIComponent(key), key.replaceAll('/', '\\/')])
    .sort((a, b) => b.length - a.length);
  if (forms.length === 0) return reply;
  const decoder = decoders.get(header(reply.headers, 'content-encoding')?.trim().toLowerCase())?.();
  const headers = withoutHeaders(reply.headers, decoder ? ['content-encoding', 'content-length'] : []);
  const body = new Body();
  // A decoder's error reaches `copy`, which reads from it.
  const source = decoder ? pipeline(Readable.from(reply.body), decoder, () => {}) : reply.body;
  copy(source, body, forms).then(
    () => body.close(reply.body.state === 'complete' ? 'complete' : 'cut'),
    () => body.close('cut'),
  );
  return {
    status: reply.status,
    statusText: reply.statusText && masked(reply.statusText, forms),
    headers: headers.map(([name, value]): HeaderList[number] => [name, masked(value, forms)]),
    body,
  };
}

async function copy(source: AsyncIterable<Uint8Array>, body: Body, forms: readonly string[]): Promise<void> {
  let held = '';
  let size = 0;
  for await (const bytes of source) {
    size += bytes.length;
    // A small compressed reply can expand without end.
    if (size > largestBodyBytes) throw new Error('the reply is too large');
    // Latin-1 maps bytes to characters one to one, so a piece may end in the middle of any character.
    const text = masked(held + Buffer.from(bytes).toString('latin1'), forms);
    const safe = text.length - Math.max(...forms.map((form) => overlap(text, form)));
    body.push(Buffer.from(text.slice(0, safe), 'latin1'));
    held = text.slice(safe);
  }
  body.push(Buffer.from(held, 'latin1'));
}

function masked(text: string, forms: readonly string[]): string {
  return forms.reduce((rest, form) => rest.replaceAll(form, '*'.repeat(form.length)), text);
}

/** The length of the longest end of `text` that `key` starts with. */
function overlap(text: string, key: string): number {
  let length = key.length - 1;
  while (length > 0 && !text.endsWith(key.slice(0, length))) length--;
  return length;
}
