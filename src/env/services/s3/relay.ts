import { Body } from '../../../core/body.ts';
import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { header, withHeaders } from '../../../core/headers.ts';
import { withBody } from '../../../gateway/protocols/content.ts';
import { unchunked } from '../../../gateway/protocols/s3/chunked.ts';
import { type Operation, operationOf, pathOf } from '../../../gateway/protocols/s3/operation.ts';
import { errorReply, xmlReply } from '../../../gateway/protocols/s3/xml.ts';
import type { Bucket } from './bucket.ts';
import { type Client, textOf } from './client.ts';

/** One trial's view of the server: one bucket, under the name that the spec gives it. */
export interface TrialBucket {
  client: Client;
  bucket: Bucket;
  alias: string;
  accessKeyId: string;
}

export type Relay = (request: HttpRequest, signal: AbortSignal) => Promise<Reply>;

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
  if (name === 'CreateBucket') return { status: 200, headers: [['content-length', '0']], body: Body.of('') };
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
