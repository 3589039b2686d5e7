import { hash, timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { codeOf, messageOf } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { count } from '../../core/text.ts';
import { spansIn } from '../importers/otel/read-span.ts';
import type { Span } from '../importers/otel/span.ts';
import { type Encoding, protobufEncoding, type Signal, valuesInJson } from './encodings.ts';

export interface Sink {
  isBehind(): boolean;
  /** Returns once the spans are on disk, with the number that were rejected. */
  accept(spans: readonly Span[]): number;
  /** Told of each request that is turned away. */
  refused(status: number, message: string): void;
}

/** The OpenTelemetry Collector's own default, before and after gzip. */
const LARGEST_REQUEST = 20 * 2 ** 20;
/** Of all the requests that are still arriving. */
const MOST_BUFFERED = 3 * LARGEST_REQUEST;
/** In one request. The Collector's usual batch of 8,192 spans fits, with 40 attributes on each. */
const MOST = { spans: 50_000, values: 1_500_000 };

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const json: Encoding = {
  contentType: 'application/json',
  count: (_, bytes) => valuesInJson(bytes),
  decode(_, bytes) {
    const request = JSON.parse(bytes.toString()) as Json;
    const keys = isObject(request) ? Object.keys(request) : ['not an object'];
    // An empty request is valid. JSON of another kind would be acknowledged and lost.
    if (keys.length > 0 && !keys.some((key) => /^resource_?(spans|logs)$/i.test(key)))
      throw new Error('not OTLP');
    return request;
  },
  encode: (_, message) => Buffer.from(JSON.stringify(message)),
};

/** OTLP over HTTP. It answers 200 only for what is on disk, and 503, which the SDKs retry, when it cannot keep up. */
export async function receiver(sink: Sink, token: string | undefined): Promise<Server> {
  const encodings = [json, await protobufEncoding()];
  let buffered = 0;

  async function bodyOf(request: IncomingMessage): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        chunks.push(chunk);
        size += chunk.length;
        buffered += chunk.length;
        if (size > LARGEST_REQUEST) throw tooLarge();
        if (buffered > MOST_BUFFERED) throw new Refusal(503, 'too many requests are arriving at once.');
      }
      return Buffer.concat(chunks);
    } finally {
      buffered -= size;
    }
  }

  async function take(request: IncomingMessage, encoding: Encoding | undefined): Promise<object> {
    const signal = admit(request, token);
    if (!encoding) throw new Refusal(415, 'send application/x-protobuf or application/json.');
    const body = await bodyOf(request);
    if (sink.isBehind()) throw new Refusal(503, 'too many traces are waiting to be scored.');
    const spans = decoded(body, request.headers['content-encoding'], encoding, signal);
    const valid = spans
      .filter((span) => span !== null)
      .filter(({ traceId, spanId }) => /^[\da-f]{48}$/.test(traceId + spanId));
    const rejected = spans.length - valid.length + sink.accept(valid);
    if (rejected === 0) return {};
    const errorMessage =
      'a span needs a valid trace id and span id, and a trace must be within the size limit.';
    sink.refused(200, errorMessage);
    return { partialSuccess: { ...(signal === 'traces' && { rejectedSpans: rejected }), errorMessage } };
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const type = request.headers['content-type']?.split(';')[0]?.trim().toLowerCase();
    const encoding = encodings.find(({ contentType }) => contentType === type);
    const { contentType, encode } = encoding ?? json;
    response.setHeader('content-type', contentType);
    try {
      response.end(encode('Reply', await take(request, encoding)));
    } catch (error) {
      if (codeOf(error) === 'ECONNRESET') return;
      // A full disk may be temporary, so the client should try again.
      const status = error instanceof Refusal ? error.status : error instanceof RangeError ? 400 : 503;
      sink.refused(status, messageOf(error));
      request.resume();
      response.writeHead(status, status === 503 ? { 'retry-after': '1' } : {});
      response.end(encode('Refusal', { message: messageOf(error) }));
    }
  }

  const server = createServer({ requestTimeout: 30_000, connectionsCheckingInterval: 5000 }, serve);
  server.maxConnections = 1000;
  return server;
}

function admit({ method, url, headers }: IncomingMessage, token: string | undefined): Signal {
  const digest = (text = ''): Buffer => hash('sha256', text, 'buffer');
  if (
    token &&
    !timingSafeEqual(digest(/^Bearer(?: +|%20)(.+)$/i.exec(headers.authorization ?? '')?.[1]), digest(token))
  )
    throw new Refusal(401, 'send the token in the header "Authorization: Bearer TOKEN".');
  // Any page in the user's browser can reach loopback.
  if (!token && headers.origin) throw new Refusal(403, 'a web page may send traces only with a token.');
  const signal = /^\/+v1\/(traces|logs)\/?(\?|$)/.exec(url ?? '')?.[1];
  if (!signal) throw new Refusal(404, 'send traces to /v1/traces, and log records to /v1/logs.');
  if (method !== 'POST') throw new Refusal(405, 'use POST.');
  return signal as Signal;
}

function decoded(body: Buffer, coding = 'identity', encoding: Encoding, signal: Signal): (Span | null)[] {
  if (!/^(gzip|identity|none)$/i.test(coding))
    throw new Refusal(415, 'the only compression read here is gzip.');
  try {
    const bytes = /gzip/i.test(coding) ? gunzipSync(body, { maxOutputLength: LARGEST_REQUEST }) : body;
    if (encoding.count(signal, bytes) > MOST.values) throw tooLarge(count(MOST.values, 'value'));
    const spans: (Span | null)[] = [];
    for (const span of spansIn(encoding.decode(signal, bytes)))
      if (spans.push(span) > MOST.spans) throw tooLarge(count(MOST.spans, 'span'));
    return spans;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge();
    // The parser's own message would quote the body, which is not redacted yet.
    throw new Refusal(400, `the body is not an OTLP request in ${encoding.contentType}.`);
  }
}

function tooLarge(limit = `${LARGEST_REQUEST / 2 ** 20} MB`): Refusal {
  return new Refusal(413, `a request may hold ${limit} at most. Export smaller batches.`);
}
