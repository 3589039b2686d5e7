import { describe, expect, it } from 'vitest';
import { findInstalled } from '../../src/env/services/programs.ts';
import { project, small } from '../project.fixture.ts';

// The client is made once, at import, from the environment alone. The input names the function to run.
const agent = `import * as sdk from '@aws-sdk/client-s3';
import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
const s3 = new sdk.S3({});
const Bucket = 'reports';
const code = (promise) => promise.then(() => 'allowed', (error) => error.name);
const keys = async () => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key);
const text = async (Key) => (await s3.getObject({ Bucket, Key })).Body.transformToString();
const jobs = {
  async edit() {
    const found = [await keys(), await text('in/a.txt')];
    await s3.putObject({ Bucket, Key: 'out/é +&(1)?.txt', Body: Readable.from(['hel', 'lo']), ContentLength: 5 });
    await s3.copyObject({ Bucket, Key: 'copy', CopySource: 'reports/in/a.txt' });
    await s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key: 'in/a.txt' }, { Key: 'out/é +&(1)?.txt' }] } });
    return found;
  },
  async parts() {
    const found = [await keys(), (await s3.listMultipartUploads({ Bucket })).Uploads ?? []];
    const upload = { Bucket, Key: 'big' };
    const { UploadId } = await s3.createMultipartUpload(upload);
    const Parts = [];
    for (const [index, Body] of [Buffer.alloc(5 << 20, 'a'), Buffer.from('end')].entries()) {
      const PartNumber = index + 1;
      Parts.push({ PartNumber, ETag: (await s3.uploadPart({ ...upload, UploadId, PartNumber, Body })).ETag });
    }
    const done = await s3.completeMultipartUpload({ ...upload, UploadId, MultipartUpload: { Parts } });
    await s3.createMultipartUpload({ Bucket, Key: 'unfinished' });
    return [...found, done.Bucket, (await s3.headObject(upload)).ContentLength];
  },
  stray: async () => [
    (await s3.listBuckets({})).Buckets.map(({ Name }) => Name),
    await code(s3.getObject({ Bucket, Key: 'absent' })),
    await code(s3.getObject({ Bucket: 'other', Key: 'a' })),
    await code(s3.copyObject({ Bucket, Key: 'a', CopySource: 'other/a' })),
    await code(s3.copyObject({ Bucket, Key: 'a', CopySource: 'reports/../other/a' })),
    await code(s3.putBucketPolicy({ Bucket, Policy: '{}' })),
    await code(new sdk.S3({ credentials: { accessKeyId: 'OTHER', secretAccessKey: 'x' } }).listObjectsV2({ Bucket })),
  ],
  async prefixed() {
    const found = await keys();
    const { AWS_ENDPOINT_URL_S3: url, AWS_ACCESS_KEY_ID: id } = process.env;
    const statuses = [];
    for (const key of ['in/a.txt<!-- -->x', 'in/a.txt']) {
      const body = '<s:Delete xmlns:s="urn:s3"><s:Object><s:Key>' + key + '</s:Key></s:Object></s:Delete>';
      const headers = { authorization: 'AWS ' + id + ':x', 'content-md5': createHash('md5').update(body).digest('base64') };
      statuses.push((await fetch(url + '/reports?delete', { method: 'POST', headers, body })).status);
    }
    return [found, statuses];
  },
  async rooted() {
    const found = await keys();
    await s3.deleteObjects({ Bucket, Delete: { Objects: [{ Key: '/in/a.txt' }] } });
    return found;
  },
  put: () => code(new sdk.S3({ maxAttempts: 1 }).putObject({ Bucket, Key: 'note', Body: 'hi' })),
};
export default async ({ input }) => JSON.stringify(await jobs[input]());`;

function bucketProject(service, rest) {
  const services = {
    files: { type: 's3', bucket: 'reports', fixture: 'shared', ...service },
    ...rest.services,
  };
  return project(
    {
      'seatrial.yaml': {
        ...small,
        concurrency: 1,
        agent: { module: './agent.mjs', isolate: false },
        ...rest,
        services,
      },
      'agent.mjs': agent,
      'shared/in/a.txt': 'first',
      'extra/b.txt': 'second',
    },
    { packages: true },
  );
}

const answers = (equals) => ({ answer: true, equals });

for (const program of ['garage', 'minio']) {
  describe.skipIf(!findInstalled([program]))(`s3 on ${program} (needs ${program})`, () => {
    it('serves the AWS SDK a fresh bucket in every trial, and no other', async () => {
      const { run, json } = bucketProject(
        { program },
        {
          tasks: [
            {
              input: 'edit',
              fixtures: { files: 'extra' },
              expect: [
                answers([['b.txt', 'in/a.txt'], 'first']),
                { s3: 'copy', equals: 'first' },
                { s3: 'in/a.txt', exists: false },
                { called: 'CopyObject', with: { key: 'copy', source: 'reports/in/a.txt' } },
                { wrote: 'out', count: 2 },
              ],
            },
            {
              input: 'parts',
              expect: [answers([['in/a.txt'], [], 'reports', (5 << 20) + 3]), { wrote: 'big', count: 1 }],
            },
            {
              input: 'prefixed',
              expect: [answers([['in/a.txt'], [400, 200]]), { wrote: 'in/a.txt', count: 1 }],
            },
            {
              input: 'rooted',
              expect: [answers(['in/a.txt']), { wrote: 'in/a.txt', exists: program === 'minio' }],
            },
            {
              input: 'stray',
              expect: [
                answers([
                  ['reports'],
                  'NoSuchKey',
                  'NoSuchBucket',
                  'NoSuchBucket',
                  'InvalidArgument',
                  'NotImplemented',
                  'InvalidAccessKeyId',
                ]),
              ],
              never: [{ wrote: '*' }],
            },
          ],
        },
      );
      const { trials } = await run();
      expect(trials.map(({ reason }) => reason)).toEqual(Array(10).fill(null));
      const { data } = await json(['show', 'latest', trials[0].id, '--state', '3']);
      expect(data.files).toEqual({ 'b.txt': 'second', 'in/a.txt': 'first', 'out/é +&(1)?.txt': 'hello' });
    });
  });
}

describe.skipIf(!findInstalled(['garage', 'minio']))('s3 (needs garage or minio)', () => {
  it('fails in the ways that S3 does', async () => {
    const use = [{ kind: 'rate-limit' }, { kind: 'server-error', status: 500 }, 'lost-response', 'reset'];
    const { trials } = await bucketProject(
      {},
      { trials: 16, lambda: [1], faults: { use }, tasks: [{ input: 'put', expect: [{ s3: 'note' }] }] },
    ).run();
    const seen = trials.flatMap(({ faults, answer, outcome }) =>
      faults.map(({ kind }) => [kind, [JSON.parse(answer), outcome]]),
    );
    expect(Object.fromEntries(seen)).toEqual({
      'rate-limit': ['SlowDown', 'failed'],
      'server-error': ['InternalError', 'failed'],
      'lost-response': ['TimeoutError', 'passed'],
      reset: ['TimeoutError', 'failed'],
    });
  });

  it('sees what another service writes', async () => {
    const env = { URL: '${files.url}/${files.bucket}/made', ID: '${files.accessKeyId}' };
    const { write, run } = bucketProject(
      {},
      {
        trials: 1,
        agent: { module: './caller.mjs', isolate: false, env: { API: '${api.url}' } },
        services: { api: { type: 'http', command: ['node', 'api.mjs'], env } },
        tasks: [{ input: 'go', expect: [{ wrote: 'made' }, { s3: 'made', equals: 'by api' }] }],
      },
    );
    write(
      'caller.mjs',
      'export default async ({ env }) => (await fetch(env.API, { method: "POST" })).text();',
    );
    write(
      'api.mjs',
      `import { AwsClient } from 'aws4fetch';
      import { createServer } from 'node:http';
      const { URL, ID, PORT } = process.env;
      const aws = new AwsClient({ accessKeyId: ID, secretAccessKey: 'x', service: 's3' });
      createServer(async (_, reply) => {
        reply.end(String((await aws.fetch(URL, { method: 'PUT', body: 'by api', aws: { signQuery: true } })).status));
      }).listen(PORT, '127.0.0.1');`,
    );
    expect((await run()).trials[0]).toMatchObject({ reason: null, answer: '200' });
  });
});
