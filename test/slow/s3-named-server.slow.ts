import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findInstalled } from '../../src/env/services/programs.ts';
import { project, root, small, until } from '../project.fixture.ts';

/** A server of the test's own, which stands for one that a user runs. Built code, since it starts a watchdog. */
async function server(program) {
  const { Supervisor } = await import(join(root, 'build/env/sandbox/supervisor.js'));
  const { startServer } = await import(join(root, 'build/env/services/s3/server.js'));
  const supervisor = new Supervisor();
  onTestFinished(() => supervisor.close());
  const account = await startServer(program, 'eu-west-1', {
    dir: supervisor.scratch,
    supervisor,
    defer() {},
  });
  return {
    account,
    s3: new S3({ endpoint: account.url, region: account.region, credentials: { ...account } }),
  };
}

for (const program of ['garage', 'minio']) {
  describe.skipIf(!findInstalled([program]))(`a named server (needs ${program})`, () => {
    it("clears a killed run's buckets, and neither a live run's nor the user's", async () => {
      const { account, s3 } = await server(program);
      const buckets = async () => (await s3.listBuckets({})).Buckets.map(({ Name }) => Name).sort();
      // The second is that of a run on another machine, whose lease is fresh.
      const others = ['seatrial-0123abcd-4194399-0123456789ab-0', 'seatrial-mine'];
      for (const Bucket of others) {
        await s3.createBucket({ Bucket });
        await s3.putObject({ Bucket, Key: 'lease', Body: 'x' });
      }
      const { start, run, cli, read } = project({
        'seatrial.yaml': {
          ...small,
          trials: 1,
          agent: { command: ['sh'] },
          services: {
            files: { type: 's3', ...account, secretAccessKey: '${env.SECRET}', fixture: 'objects' },
          },
          tasks: [
            { id: 'slow', input: 'sleep 100' },
            { id: 'quick', input: 'env' },
          ],
          expect: [{ s3: 'a & b', equals: 'a' }],
        },
        'objects/a & b': 'a',
      });
      const env = { SECRET: account.secretAccessKey };

      const slow = start(['run', '--task', 'slow'], env);
      await until(async () => (await buckets()).length === others.length + 2);
      const during = await buckets();
      const { trials, report } = await run(['--task', 'quick'], env);
      expect(trials[0].outcome).toBe('passed');
      expect(trials[0].answer).toContain('AWS_SECRET_ACCESS_KEY=stand-in');
      expect(read(join(report.run.location, 'run.json'))).not.toContain(env.SECRET);
      expect(await buckets()).toEqual(during);

      slow.child.kill('SIGKILL');
      await slow.ended;
      expect(await buckets()).toEqual(during);
      await run(['--task', 'quick'], env);
      expect(await buckets()).toEqual(others);

      expect(await cli(['run'], { SECRET: 'not the secret' })).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/could not make a bucket at .* 403/),
      });
    });
  });
}
