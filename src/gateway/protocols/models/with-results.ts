import { randomUUID } from 'node:crypto';
import type { HttpRequest } from '../../../core/call.ts';
import { withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { decodedText } from '../content.ts';
import type { ModelApi } from './model-api.ts';

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * A request to a model with other texts for its tools' results. `texts` has a place for each result of the whole prompt.
 * The earliest may be on the server, which was given their new texts at the time.
 */
export function withResults(
  api: ModelApi,
  request: HttpRequest,
  texts: readonly (string | undefined)[],
): HttpRequest {
  // A 64-bit number, such as a seed or an id among a call's arguments, is marked so that it is written as a number again.
  const mark = randomUUID();
  const body = parseJson(
    decodedText(request.body, request.headers).replace(stringOrNumber, (token) =>
      /^-?\d{16,}$/.test(token) ? `"${mark}${token}"` : token,
    ),
  );
  if (!isObject(body)) return request;
  const writers = api.resultWriters(body);
  const own = writers.map((_, at) => texts[texts.length - writers.length + at]);
  if (own.every((text) => text === undefined)) return request;
  for (const [at, text] of own.entries()) if (text !== undefined) writers[at]?.(text);

  const bytes = Buffer.from(JSON.stringify(body).replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1'));
  const headers = withoutHeaders(request.headers, ['content-encoding']);
  return {
    ...request,
    headers: withHeaders(headers, { 'content-length': String(bytes.length) }),
    body: bytes,
  };
}
