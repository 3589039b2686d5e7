import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { project, serve, small, until } from '../project.fixture.ts';
import { figuresOf, fragile, linesOf, noRedis, queueServer, workerIn } from '../queue.fixture.ts';

/** As `fragile`, but each trial lasts long enough to be caught under way, and for as long as there is a file "hold". */
function slowed(spec = {}) {
  const files = fragile(spec);
  const wait = `const { appendFileSync, existsSync } = await import('node:fs');
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    await pause(150);
    if (existsSync('hold')) appendFileSync('held', '.');
    while (existsSync('hold')) await pause(20);
    const reply`;
  return { ...files, 'agent.mjs': files['agent.mjs'].replace('const reply', wait) };
}

/** Waits until so many trials of a worker are under way and cannot end. Gives the way to let them. */
async function hold(worker, trials) {
  worker.write('held', '');
  worker.write('hold', '');
  await until(() => worker.read('held').length === trials);
  return () => rmSync(join(worker.dir, 'hold'));
}

const reached = (home, trials) => until(() => linesOf(home).length >= trials);

async function expectUndisturbed(home, ended) {
  const { stdout } = await ended;
  const lines = linesOf(home);
  expect(new Set(lines.map(({ id }) => id)).size).toBe(48);
  expect(lines).toHaveLength(48);
  // A lost attempt is counted, and changes no other figure.
  const lost = lines.reduce((sum, { attempt }) => sum + attempt - 1, 0);
  expect(JSON.parse(stdout).trials.earlierAttempts ?? 0).toBe(lost);
  const report = JSON.parse(stdout, (key, value) => (key === 'earlierAttempts' ? undefined : value));
  expect(figuresOf(report)).toEqual(figuresOf((await project(fragile()).run(['-j', '2'])).report));
  return lines;
}

const coordinate = (home, url, ...args) => home.start(['run', '--queue', url, '--format', 'json', ...args]);

/** A network namespace with loopback up. Gives its holder's id, and the words that enter it. */
async function namespace() {
  const holder = spawn('unshare', ['--net', 'sh', '-c', 'ip link set lo up && echo && exec sleep 600']);
  onTestFinished(() => void holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  const enter = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  return {
    pid: holder.pid,
    enter,
    ip: (words) => execFileSync(enter[0], [enter[1], 'ip', ...words.split(' ')]),
  };
}

const noNamespaces = spawnSync('unshare', ['--net', 'ip', 'link']).status !== 0;

describe.skipIf(noRedis)('a run over a queue survives (needs redis-server)', () => {
  test('the death of its Redis with all that it held, twice, and runs nothing twice', async () => {
    const redis = await queueServer();
    await Promise.all([1, 2].map(() => workerIn(project(slowed()), redis.url, ['-j', '2'])));
    const home = project(slowed());
    const run = coordinate(home, redis.url, '--out', 'out');
    for (const trials of [8, 24]) {
      await reached(home, trials);
      await redis.kill();
      await until(() => run.output.stderr.split('Lost the queue').length > (trials === 8 ? 1 : 2));
      await redis.start();
    }
    await expectUndisturbed(home, run.ended);
  });

  test('the death of its coordinator, and takes what workers finished meanwhile', async () => {
    const redis = await queueServer();
    const [home, away] = [project(slowed()), project(slowed())];
    const worker = await workerIn(away, redis.url, ['-j', '4']);
    const first = coordinate(home, redis.url, '--out', 'out');
    await reached(home, 8);
    const release = await hold(away, 4);
    first.child.kill('SIGKILL');
    await first.ended;
    release();
    worker.child.kill('SIGTERM');
    const ran = Number(/Ran (\d+) trials/.exec((await worker.ended).stderr)[1]);
    expect(ran).toBeGreaterThan(linesOf(home).length);

    await workerIn(project(slowed()), redis.url, ['-j', '4']);
    const lines = await expectUndisturbed(home, coordinate(home, redis.url, '--resume', 'out').ended);
    expect(lines.filter((line) => line.worker === worker.name)).toHaveLength(ran);
  });

  test('the death of a worker, and repeats its trial unless that may have written to a shared service', async () => {
    const writes = { true: 0, false: 0 };
    const redis = await queueServer();
    async function killInMidWrite(disposable) {
      // The first write is never answered, so its worker dies in mid-trial.
      const url = await serve((_, response) => ++writes[disposable] > 1 && response.end('{}'));
      const files = fragile({ ...small, services: { shop: { type: 'http', url, disposable } } });
      const home = project(files);
      const doomed = await workerIn(project(files), redis.url, ['-j', '1']);
      const run = coordinate(home, redis.url, '--out', 'out');
      await until(() => writes[disposable] === 1);
      doomed.child.kill('SIGKILL');
      await workerIn(project(files), redis.url, ['-j', '2']);
      await run.ended;
      return home;
    }
    const [repeated, spared] = await Promise.all([true, false].map(killInMidWrite));
    const fates = (home) => linesOf(home).map(({ outcome, attempt }) => `${outcome} ${attempt}`);

    expect(fates(repeated).sort()).toEqual(['passed 1', 'passed 1', 'passed 1', 'passed 2']);
    expect(fates(spared).sort()).toEqual(['errored 1', 'passed 1', 'passed 1', 'passed 1']);
    expect(linesOf(spared).find(({ reason }) => reason).reason).toContain('the shared service "shop"');
    expect(writes).toEqual({ true: 5, false: 4 });

    await coordinate(spared, redis.url, '--resume', 'out', '--rerun-errored').ended;
    expect([fates(spared).at(-1), writes.false]).toEqual(['passed 2', 5]);
  });

  test.skipIf(noNamespaces)('a worker that is cut off and comes back (needs root and iproute2)', async () => {
    const [hub, far] = await Promise.all([namespace(), namespace()]);
    hub.ip(`link add near type veth peer name far netns ${far.pid}`);
    for (const [side, link, address] of [
      [hub, 'near', '10.9.0.1'],
      [far, 'far', '10.9.0.2'],
    ]) {
      side.ip(`address add ${address}/24 dev ${link}`);
      side.ip(`link set ${link} up`);
    }
    const redis = await queueServer({ host: '10.9.0.1', enter: hub.enter });
    const [home, away] = [project(slowed(), hub), project(slowed(), far)];
    const distant = await workerIn(away, redis.url, ['-j', '3', '--once']);
    const run = coordinate(home, redis.url, '--out', 'out');
    await reached(home, 4);
    const release = await hold(away, 3);
    hub.ip('link set near down');
    release();
    await until(() => /has gone silent/.test(run.output.stderr));
    await workerIn(project(slowed(), hub), redis.url, ['-j', '1']);
    await until(() => linesOf(home).some(({ attempt }) => attempt === 2));
    // Its results for those trials now arrive too.
    hub.ip('link set near up');

    const lines = await expectUndisturbed(home, run.ended);
    expect(lines.filter(({ attempt }) => attempt === 2).map(({ worker }) => worker)).not.toContain(
      distant.name,
    );
  });
});
