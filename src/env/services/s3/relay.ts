import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { endToEndHeaders, header, withHeaders } from '../../../core/headers.ts';
import { emptyReply, withBody } from '../../../gateway/protocols/content.ts';
import { type Operation, operationOf, pathOf, unchunked } from '../../../gateway/protocols/s3/operation.ts';
import { errorReply, xmlReply } from '../../../gateway/protocols/s3/xml.ts';
import type { Bucket } from './bucket.ts';
import { type Client, textOf } from './client.ts';

/** One trial's view of the server: one bucket, under the name that the spec gives it. */
interface TrialBucket {
  client: Client;
  bucket: Bucket;
  alias: string;
  accessKeyId: string;
}

type Relay = (request: HttpRequest, signal: AbortSignal) => Promise<Reply>;

/** The caller's signature is left behind, with all that grants access to others or locks an object. */
const passedOn =
  /^(content-(?!length).*|cache-control|expires|range|if-.*|x-amz-(?!date$|security-token|user-agent|acl|grant-|object-lock-|bucket-object-lock|meta-snowball-).*)$/i;

/** Sends a trial's requests to its own bucket, signed with the real key, which no trial ever has. */
export function relayFor(trialBucket: TrialBucket): Relay {
  const { client, bucket } = trialBucket;
  return async (given, signal) => {
    const operation = operationOf(given);
    const own = ownAnswer(operation, trialBucket);
    if (own) return own;
    const request = unchunked(given);
    if (!request)
      return errorReply(400, 'IncompleteBody', 'The chunks of the body do not add up to its length.');

    const { source, query, name } = operation;
    const headers = withHeaders(
      request.headers.filter(([name]) => passedOn.test(name)),
      source ? { 'x-amz-copy-source': pathOf({ ...source, bucket: bucket.name }) } : {},
    );
    // A presigned address carries its headers as parameters.
    const kept = [...query].filter(([parameter]) => !/^x-amz-/i.test(parameter) || passedOn.test(parameter));
    const path = pathOf({ ...operation, bucket: bucket.name, query: new URLSearchParams(kept) });
    const send = async (): Promise<Reply> => {
      const reply = await client.send({ ...request, path, headers }, signal);
      if (name === 'GetObject' && isSuccess(reply)) return reply;
      await reply.body.settled();
      if (reply.body.state === 'cut') throw new Error('the reply broke off');
      return underAlias(reply, header(given.headers, 'host'), trialBucket);
    };
    return ['GET', 'HEAD'].includes(request.method) ? send() : bucket.writing(operation, send);
  };
}

/** The reply to a request that must not reach the server. */
function ownAnswer(operation: Operation, { alias, accessKeyId }: TrialBucket): Reply | undefined {
  const { name, bucket, key, source, writes } = operation;
  if (operation.accessKeyId !== accessKeyId)
    return errorReply(
      403,
      'InvalidAccessKeyId',
      "This is not the trial's key, which is in AWS_ACCESS_KEY_ID.",
    );
  if (name === 'ListBuckets') {
    const entry = `<Bucket><Name>${alias}</Name><CreationDate>2006-03-14T00:00:00.000Z</CreationDate></Bucket>`;
    return xmlReply(200, `<ListAllMyBucketsResult><Buckets>${entry}</Buckets></ListAllMyBucketsResult>`);
  }
  if (name === 'DeleteBucket' || (name === 'CreateBucket' && bucket !== alias))
    return errorReply(
      403,
      'AccessDenied',
      `A trial has one bucket, ${alias}, and can neither add nor remove any.`,
    );
  if (bucket !== alias || (source && source.bucket !== alias))
    return errorReply(404, 'NoSuchBucket', `The only bucket is ${alias}.`);
  if (name === 'CreateBucket') return emptyReply(200);
  if (!name) return errorReply(501, 'NotImplemented', 'Seatrial does not pass this operation on.');
  if (!writes)
    return errorReply(
      400,
      'MalformedXML',
      'The body must be XML in UTF-8, with no DTD and only text in a key.',
    );
  // Such a path could be resolved, on its way, to one in another bucket.
  if (
    [key, source?.key ?? '', ...writes].some((each) => /(^|[/\\])\.\.?([/\\]|$)/.test(each)) ||
    writes.includes('')
  )
    return errorReply(
      400,
      'InvalidArgument',
      'A key may not be empty, nor have . or .. as one of its parts.',
    );
  return undefined;
}

/** Listings and errors name the bucket, and a finished upload gives its address. */
function underAlias(reply: Reply, host: string | undefined, { client, bucket, alias }: TrialBucket): Reply {
  const translated = (text: string): string =>
    text
      .replaceAll(`${client.origin}/${bucket.name}`, `http://${host}/${alias}`)
      .replaceAll(bucket.name, alias);
  const text = textOf(reply);
  const { headers, body } = text.includes(bucket.name) ? withBody(reply, translated(text)) : reply;
  return { ...reply, body, headers: headers.map(([name, value]) => [name, translated(value)]) };
}

/** Where other services and checks reach a slot's bucket: with no faults and no steps. Its writes are still tracked. */
export interface DirectPort {
  url: string;
  /** Between trials there is none, and connections are dropped. */
  relay: Relay | undefined;
  close(): Promise<void>;
}

export async function openDirectPort(): Promise<DirectPort> {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { relay } = direct;
    const { method = 'GET', url: path = '/', rawHeaders } = incoming;
    try {
      const body = await buffer(incoming);
      if (!relay || relay !== direct.relay) return void outgoing.destroy();
      const reply = await relay({ method, path, headers: endToEndHeaders(rawHeaders), body }, closing.signal);
      outgoing.writeHead(reply.status, reply.headers.flat());
      await pipeline(reply.body, outgoing);
    } catch {
      outgoing.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const direct: DirectPort = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    relay: undefined,
    async close() {
      closing.abort();
      server.close().closeAllConnections();
    },
  };
  return direct;
}
