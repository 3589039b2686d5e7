// HTTP Archive 1.2, as browsers, proxies and `seatrial init` write it.
import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { InputError } from '../../../../core/errors.ts';
import { header, withoutHeaders } from '../../../../core/headers.ts';
import type { JsonObject } from '../../../../core/json.ts';
import { version } from '../../../../core/package.ts';
import type { HeaderList } from '../../../../core/step.ts';
import { readData } from '../../../../files/data.ts';

/** A request and its reply. Bodies have their content coding undone. */
export interface Entry {
  method: string;
  url: string;
  headers: HeaderList;
  body: Buffer;
  status: number;
  replyHeaders: HeaderList;
  /** Undefined if the reply had a body, and the file lacks it. */
  replyBody: Buffer | undefined;
}

const pairs = z.array(z.object({ name: z.string(), value: z.string().nullish() })).nullish();
const content = z.object({
  mimeType: z.string().nullish(),
  text: z.string().nullish(),
  encoding: z.string().nullish(),
});

const entrySchema = z.object({
  startedDateTime: z.string().nullish(),
  request: z.object({
    method: z.string(),
    url: z.string(),
    headers: pairs,
    postData: content.extend({ params: pairs }).nullish(),
  }),
  response: z.object({
    status: z.number(),
    headers: pairs,
    content: content.extend({ size: z.number().nullish() }).nullish(),
  }),
});

const harSchema = z.object({ log: z.object({ entries: z.array(entrySchema) }) });

/** They describe the connection, or the bytes that were on it. */
const wireHeaders = [
  'content-encoding',
  'content-length',
  'transfer-encoding',
  'connection',
  'keep-alive',
  'alt-svc',
];

/** The requests that got a reply, in the order in which they were sent. */
export async function readHar(file: string): Promise<Entry[]> {
  const { data, error } = harSchema.safeParse(await readData(file));
  if (!data) {
    const [{ path = [], message = '' } = {}] = error.issues;
    throw new InputError(`this is no HAR file: at "${path.join('.')}": ${message}. Export it again as HAR.`, {
      file,
    });
  }
  const entries = data.log.entries
    .filter(
      ({ request, response }) =>
        response.status >= 200 && /^https?:/i.test(request.url) && URL.canParse(request.url),
    )
    .sort((a, b) => Date.parse(a.startedDateTime ?? '') - Date.parse(b.startedDateTime ?? '') || 0)
    .map(entryOf);
  if (entries.length === 0)
    throw new InputError('it has no request that got a reply. Record it again.', { file });
  return entries;
}

function entryOf({ request, response }: z.output<typeof entrySchema>): Entry {
  const { postData } = request;
  const form = String(new URLSearchParams(pairsOf(postData?.params)));
  const { text, size } = response.content ?? {};
  const length = Number(header(pairsOf(response.headers), 'content-length'));
  // A 304 stands for a body in the browser's cache.
  const isLeftOut =
    !text && request.method !== 'HEAD' && (Number(size) > 0 || length > 0 || response.status === 304);
  return {
    method: request.method.toUpperCase(),
    url: request.url,
    headers: headersOf(request.headers, postData?.mimeType),
    body: postData?.text ? bytesOf(postData) : Buffer.from(form),
    status: response.status === 304 ? 200 : response.status,
    replyHeaders: headersOf(response.headers, response.content?.mimeType),
    replyBody: isLeftOut ? undefined : bytesOf(response.content ?? {}),
  };
}

function pairsOf(given: z.output<typeof pairs>): HeaderList {
  return (given ?? []).map(({ name, value }) => [name, value ?? '']);
}

/** Chrome lists HTTP/2's pseudo-headers, and Firefox joins the values of a repeated header with line breaks. */
function headersOf(given: z.output<typeof pairs>, type: string | null | undefined): HeaderList {
  const headers = pairsOf(given)
    .filter(([name]) => /^[\w!#$%&'*+.^`|~-]+$/.test(name))
    .flatMap(
      ([name, value]): HeaderList =>
        value.split(/\r?\n/).map((line) => [name, line.replace(/[^\t -~\xa0-\xff]/g, '?')]),
    );
  if (type && header(headers, 'content-type') === undefined) headers.push(['content-type', type]);
  return withoutHeaders(headers, wireHeaders);
}

function bytesOf({ text, encoding }: z.output<typeof content>): Buffer {
  return Buffer.from(text ?? '', encoding === 'base64' ? 'base64' : 'utf8');
}

/** The text of a HAR file. */
export function harText(entries: readonly Entry[], now: Date): string {
  const part = (headers: HeaderList): JsonObject => ({
    httpVersion: 'HTTP/1.1',
    headers: withoutHeaders(headers, wireHeaders).map(([name, value]) => ({ name, value })),
    cookies: [],
    headersSize: -1,
    bodySize: -1,
  });
  const contentOf = (headers: HeaderList, body: Buffer): JsonObject => ({
    mimeType: header(headers, 'content-type') ?? '',
    ...(isUtf8(body) ? { text: body.toString() } : { text: body.toString('base64'), encoding: 'base64' }),
  });
  const written = entries.map(({ method, url, headers, body, status, replyHeaders, replyBody }) => ({
    startedDateTime: now.toISOString(),
    time: 0,
    request: {
      method,
      url,
      queryString: [...new URL(url).searchParams].map(([name, value]) => ({ name, value })),
      ...part(headers),
      ...(body.length > 0 && { postData: contentOf(headers, body) }),
    },
    response: {
      status,
      statusText: '',
      redirectURL: header(replyHeaders, 'location') ?? '',
      ...part(replyHeaders),
      content: { size: replyBody?.length ?? 1, ...contentOf(replyHeaders, replyBody ?? Buffer.alloc(0)) },
    },
    cache: {},
    timings: { send: 0, wait: 0, receive: 0 },
  }));
  return `${JSON.stringify({ log: { version: '1.2', creator: { name: 'seatrial', version }, entries: written } }, null, 2)}\n`;
}
