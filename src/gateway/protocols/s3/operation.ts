import { isUtf8 } from 'node:buffer';
import type { HttpRequest } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { xmlParser } from './xml.ts';

interface Address {
  /** Empty for the list of buckets. */
  bucket: string;
  /** Empty for the bucket itself. */
  key: string;
  /** Less any signature. */
  query: URLSearchParams;
}

/** A path-style request, in the terms of the S3 API. */
export interface Operation extends Address {
  /** As the API reference has it: `PutObject`. Undefined for one that is not supported. */
  name: string | undefined;
  /** What a copy reads. */
  source: Address | undefined;
  /** The keys whose content it may change. Undefined if its body cannot be read for them. */
  writes: string[] | undefined;
  accessKeyId: string | undefined;
}

// By method and the query parameter that picks the operation. What is absent here, such as a policy, replication
// or a legal hold, could reach past the trial's bucket or keep it from being removed.
const onBucket: Record<string, string> = {
  GET: 'ListObjects',
  'GET list-type': 'ListObjectsV2',
  'GET versions': 'ListObjectVersions',
  'GET uploads': 'ListMultipartUploads',
  'GET location': 'GetBucketLocation',
  'GET versioning': 'GetBucketVersioning',
  'GET tagging': 'GetBucketTagging',
  'GET cors': 'GetBucketCors',
  HEAD: 'HeadBucket',
  PUT: 'CreateBucket',
  'PUT versioning': 'PutBucketVersioning',
  'PUT tagging': 'PutBucketTagging',
  'PUT cors': 'PutBucketCors',
  'POST delete': 'DeleteObjects',
  DELETE: 'DeleteBucket',
  'DELETE tagging': 'DeleteBucketTagging',
  'DELETE cors': 'DeleteBucketCors',
};

const onObject: Record<string, string> = {
  GET: 'GetObject',
  'GET attributes': 'GetObjectAttributes',
  'GET tagging': 'GetObjectTagging',
  'GET uploadId': 'ListParts',
  HEAD: 'HeadObject',
  PUT: 'PutObject',
  'PUT tagging': 'PutObjectTagging',
  'PUT uploadId': 'UploadPart',
  'POST uploads': 'CreateMultipartUpload',
  'POST uploadId': 'CompleteMultipartUpload',
  DELETE: 'DeleteObject',
  'DELETE tagging': 'DeleteObjectTagging',
  'DELETE uploadId': 'AbortMultipartUpload',
};

const copies: Record<string, string> = { PutObject: 'CopyObject', UploadPart: 'UploadPartCopy' };
const changesKey = ['PutObject', 'CopyObject', 'CompleteMultipartUpload', 'DeleteObject'];

/** Parameters that qualify an operation, and do not pick one. */
const qualifier =
  /^(prefix|delimiter|(.*-)?marker|max-.*|encoding-type|continuation-token|start-after|fetch-owner|partNumber|versionId|bucket-region|response-.*|x-amz-.*)$/i;

/** The parameters of a presigned address in either version of the signature, and the JavaScript SDK's label. */
const signing =
  /^(x-amz-(algorithm|credential|date|expires|signedheaders|signature|security-token|content-sha256)|awsaccesskeyid|signature|expires|x-id)$/i;

export function operationOf(request: HttpRequest): Operation {
  const { method, path, headers } = request;
  const address = addressOf(path);
  const copied = header(headers, 'x-amz-copy-source');
  const picks = [...address.query.keys()].filter((parameter) => !qualifier.test(parameter));
  const table = address.key ? onObject : address.bucket ? onBucket : { GET: 'ListBuckets' };
  const plain = (table as Record<string, string>)[[method, ...picks].join(' ')];
  const name = (copied !== undefined && plain && copies[plain]) || plain;
  const credential = `${header(headers, 'authorization')} ${decoded(path)}`;
  return {
    ...address,
    name,
    source: copied === undefined ? undefined : addressOf(copied),
    writes:
      name === 'DeleteObjects'
        ? keysToDelete((unchunked(request) ?? request).body)
        : changesKey.includes(name ?? '')
          ? [address.key]
          : [],
    accessKeyId: /(?:Credential=|AWSAccessKeyId=|^AWS )(\w+)/.exec(credential)?.[1],
  };
}

/** A path with its query, escaped as Signature Version 4 has it. */
export function pathOf({ bucket, key, query }: Address): string {
  const escaped = (text: string): string =>
    encodeURIComponent(text).replace(
      /[!'()*]/g,
      (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  const search = [...query].map((pair) => pair.map(escaped).join('=')).join('&');
  return `/${bucket}${key && `/${key.split('/').map(escaped).join('/')}`}${search && `?${search}`}`;
}

function addressOf(path: string): Address {
  const [, pathname = '', search = ''] = /^\/?([^?]*)(.*)$/s.exec(path) ?? [];
  const [bucket = '', ...key] = decoded(pathname).split('/');
  const query = [...new URLSearchParams(search)].filter(([name]) => !signing.test(name));
  return { bucket, key: key.join('/'), query: new URLSearchParams(query) };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** S3 takes 1,000 keys of 1,024 bytes, each of which an entity may spell in six. */
const MOST_BYTES = 8 << 20;

/**
 * The keys that the body of a `DeleteObjects` names, under any namespace prefix. Undefined unless every server would
 * read the same ones: they differ on a DTD, on a key that a comment or an element cuts in two, and on malformed XML.
 */
export function keysToDelete(body: Uint8Array): string[] | undefined {
  if (body.length > MOST_BYTES || !isUtf8(body)) return undefined;
  const parser = xmlParser();
  const keys: string[] = [];
  /** The text so far of the key that is open. */
  let key: string | undefined;
  const addText = (text: string): void => {
    if (key !== undefined) key += text;
  };
  const refuseInKey = (): void => {
    if (key !== undefined) parser.fail('a key holds only text');
  };
  parser.on('doctype', () => parser.fail('a DTD is not read'));
  parser.on('comment', refuseInKey);
  parser.on('processinginstruction', refuseInKey);
  parser.on('opentag', ({ name, isSelfClosing }) => {
    refuseInKey();
    if (!/(^|:)Key$/.test(name)) return;
    if (isSelfClosing) parser.fail('a key has no text');
    key = '';
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    if (key !== undefined) keys.push(key);
    key = undefined;
  });
  try {
    parser.write(Buffer.from(body).toString()).close();
    return keys;
  } catch {
    return undefined;
  }
}

/**
 * A streamed upload as a plain one, with its trailing checksum as a header. Undefined if it is cut short.
 * Each `aws-chunked` piece is `size[;chunk-signature=…]\r\ndata\r\n`, and one of size 0 comes before the trailers.
 */
export function unchunked(request: HttpRequest): HttpRequest | undefined {
  const { headers } = request;
  if (!header(headers, 'x-amz-content-sha256')?.startsWith('STREAMING-')) return request;
  const bytes = Buffer.from(request.body.buffer, request.body.byteOffset, request.body.length);
  const pieces: Buffer[] = [];
  let at = 0;
  for (;;) {
    const end = bytes.indexOf('\r\n', at);
    const size = end < 0 ? Number.NaN : Number.parseInt(bytes.toString('latin1', at, end), 16);
    if (!(size >= 0)) return undefined;
    at = end + 2;
    if (size === 0) break;
    pieces.push(bytes.subarray(at, at + size));
    at += size + 2;
  }
  const body = Buffer.concat(pieces);
  if (Number(header(headers, 'x-amz-decoded-content-length') ?? body.length) !== body.length)
    return undefined;

  const checksums = [...bytes.toString('latin1', at).matchAll(/^(x-amz-checksum-\w+): *(\S+)/gim)];
  const coding = (header(headers, 'content-encoding') ?? '')
    .split(/\s*,\s*/)
    .filter((each) => each && each !== 'aws-chunked')
    .join();
  const framing = ['content-encoding', 'content-length', 'x-amz-decoded-content-length', 'x-amz-trailer'];
  return {
    ...request,
    body,
    headers: withHeaders(withoutHeaders(headers, framing), {
      ...Object.fromEntries(checksums.map(([, name, value]) => [name, value])),
      ...(coding && { 'content-encoding': coding }),
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    }),
  };
}
