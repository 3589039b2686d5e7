import { isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import type { JsonObject } from '../../../core/json.ts';
import { cutInHalf, retryHeaders, wholeBody, withBody } from '../content.ts';
import { connectionFaults, undamaged } from '../frames.ts';
import { routeOf } from '../http.ts';
import { type Operation, operationOf } from './operation.ts';
import { errorReply, textsIn } from './xml.ts';

/** The S3 REST API. A call is named by its operation. */
export const s3Protocol: Protocol = {
  ...undamaged,
  read(request) {
    const operation = operationOf(request);
    return {
      kind: 'tool',
      name: operation.name ?? routeOf(request),
      effect: ['GET', 'HEAD'].includes(request.method) ? 'read' : 'write',
      arguments: argumentsOf(operation),
    };
  },

  // S3 is strongly consistent and its format is fixed, so a reply is never stale, empty or reshaped.
  faults: [
    'rate-limit',
    'server-error',
    ...connectionFaults,
    'partial',
    'retry-storm',
    'outage',
    'cascade',
    'paged',
  ],

  paging: { isList: ({ name }) => name === 'ListObjectsV2', split: inPages },

  refusal(status, retryAfterMs) {
    // S3 has no 429: it throttles with a 503.
    if (status === 429)
      return errorReply(503, 'SlowDown', 'Please reduce your request rate.', retryHeaders(retryAfterMs));
    return status === 503
      ? errorReply(503, 'ServiceUnavailable', 'The service is unable to handle the request.')
      : errorReply(500, 'InternalError', 'An internal error occurred. Try again.');
  },

  result(reply) {
    if (isSuccess(reply)) return undefined;
    const xml = reply.body.bytes().toString();
    return [reply.status, ...textsIn(xml, 'Code'), ...textsIn(xml, 'Message')].join(' ');
  },

  cutShort: async (reply) => cutInHalf(reply, await wholeBody(reply)),
};

/** The first page has one object. S3 may return fewer than were asked for, and stops at 1,000. */
async function inPages(reply: Reply, cursor: string): Promise<[Reply, Reply] | undefined> {
  const xml = (await wholeBody(reply))?.toString() ?? '';
  const [first, second] = xml.match(/<Contents>.*?<\/Contents>/gs) ?? [];
  if (!first || !second) return undefined;
  const counted = (page: string): string =>
    page.replace(/(?<=<KeyCount>)\d+/, String(page.match(/<(Contents|CommonPrefixes)>/g)?.length));
  const bare = xml.replace(/<(Contents|CommonPrefixes|IsTruncated|NextContinuationToken)>.*?<\/\1>/gs, '');
  const more = `<IsTruncated>true</IsTruncated><NextContinuationToken>${cursor}</NextContinuationToken>`;
  return [
    withBody(reply, counted(bare.replace('</ListBucketResult>', (end) => more + first + end))),
    withBody(reply, counted(xml.replace(first, ''))),
  ];
}

/** An upload's id is left out, since it differs in every trial. */
function argumentsOf({ name, bucket, key, query, source, writes }: Operation): JsonObject {
  const parameters = [...query].filter(
    ([parameter, value]) => value !== '' && !/^(uploadId|list-type|x-amz-.*)$/i.test(parameter),
  );
  return {
    ...(bucket && { bucket }),
    ...(key && { key }),
    ...(name === 'DeleteObjects' && { keys: writes ?? [] }),
    ...(source && { source: `${source.bucket}/${source.key}` }),
    ...Object.fromEntries(parameters),
  };
}
