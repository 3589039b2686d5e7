import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll } from 'vitest';
import { project, root } from './project.fixture.ts';

const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache');
const prefix = process.env.PODMAN_PREFIX ?? join(cache, 'seatrial-ci-podman');

/** .ci/run installs what this needs. */
export const noPodman = process.getuid() !== 0 || ![`${prefix}/bin/podman`, '/bin/busybox'].every(existsSync);

/**
 * A Podman of the suite's own, from test/podman.sh. It has localhost/busybox, and whatever `setUp` makes.
 *
 * With `remote`, Seatrial sees it as it would see Docker Desktop: through the docker client and a socket, with no
 * loopback and no temporary folder in common, and with Node taken from an image.
 */
export function podman({ setUp = ':', remote = false } = {}) {
  let holder: ReturnType<typeof spawn>;
  let pid: string;
  const PATH = `/run/engine/bin:${process.env.PATH}`;
  const enter = () => ['nsenter', `--target=${pid}`, '--mount', '--net', '--pid', '--wd=.', '--'];

  /** Runs a script beside the engine, and gives what it printed. */
  async function sh(script: string, cwd = '/'): Promise<string> {
    const [program, ...args] = [...enter(), 'sh', '-ec', script];
    return (await promisify(execFile)(program, args, { cwd, env: { PATH } })).stdout.trim();
  }

  beforeAll(async () => {
    holder = spawn(join(root, 'test/podman.sh'), ['sh', '-c', 'echo; cat'], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    await once(holder.stdout, 'data');
    pid = readFileSync(`/proc/${holder.pid}/task/${holder.pid}/children`, 'utf8').trim();
    await sh(`podman-serve; ${setUp}`);
    if (remote) await sh(`${nodeImage}; mount -t tmpfs tmpfs /tmp`);
  }, 300_000);

  afterAll(async () => {
    holder.stdin.end();
    await once(holder, 'exit');
  });

  const seenFromHere = (path: string): string => join('/proc', pid, 'root', path);
  const variables = () =>
    remote
      ? {
          SEATRIAL_ENGINE: `${prefix}/bin/docker`,
          SEATRIAL_NODE_IMAGE: 'localhost/node',
          DOCKER_HOST: `unix://${seenFromHere('run/podman/podman.sock')}`,
          DOCKER_CONFIG: seenFromHere('run/engine/.docker'),
          DOCKER_BUILDKIT: '0',
        }
      : { PATH, SEATRIAL_ENGINE: 'podman' };

  return {
    sh,
    /** As `project`, with this engine. */
    project: (files, options = {}) =>
      project(files, { ...options, enter: remote ? [] : enter(), env: variables() }),
    /** The containers, volumes and networks that are left. */
    leftovers: () => sh('podman ps -aq; podman volume ls -q; podman network ls -q | grep -vx podman || :'),
  };
}

/** A script that makes localhost/node, with this very Node. */
export const nodeImage = `IMAGE_PATH=${dirname(process.execPath)} make-image localhost/node ${process.execPath}`;
