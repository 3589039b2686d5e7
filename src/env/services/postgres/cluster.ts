import { chmodSync, chownSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HarnessError } from '../../../core/errors.ts';
import { pause } from '../../../core/time.ts';
import { type Child, describeExit, withLog } from '../../sandbox/child.ts';
import { reservePort } from '../ports.ts';
import { programs, requireProgram } from '../programs.ts';
import type { PrepareContext } from '../service-kind.ts';
import { newPassword } from '../wire/address.ts';
import { logIn, type PostgresAddress } from './login.ts';

export const clusterSettings = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  max_connections: 500,
  // Every clone and every drop goes through all of the buffers.
  shared_buffers: '32MB',
  // Kept in the data folder, which is removed even after a kill.
  dynamic_shared_memory_type: 'mmap',
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  autovacuum: 'off',
  jit: 'off',
  // The usual default, which initdb changes when it is told to allow md5.
  password_encryption: 'scram-sha-256',
  timezone: 'UTC',
  log_checkpoints: 'off',
  log_min_error_statement: 'panic',
};

const startMs = 60_000;
const nobody = 65_534;

/** Starts a server for this run, and gives its superuser's address. */
export async function startCluster({ dir, supervisor, defer }: PrepareContext): Promise<PostgresAddress> {
  const bin = dirname(realpathSync(requireProgram(programs.postgres)));
  const home = join(dir, 'cluster');
  const passwordFile = join(home, 'password');
  const password = newPassword();
  mkdirSync(home, { mode: 0o700 });
  writeFileSync(passwordFile, password);
  // PostgreSQL refuses to run as root.
  const owner = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : undefined;
  if (owner) {
    for (const path of [home, passwordFile]) chownSync(path, nobody, nobody);
    for (const path of [dirname(dir), dir]) chmodSync(path, 0o711);
  }
  const start = (program: string, args: string[]): Child =>
    supervisor.start({
      program: join(bin, program),
      args: ['-D', join(home, 'data'), ...args],
      cwd: home,
      env: { LC_ALL: 'C', PATH: process.env.PATH ?? '' },
      ...owner,
    });

  const locale = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';
  const initdb = start('initdb', [
    '-N',
    '-Useatrial',
    '-Amd5',
    '-EUTF8',
    `--locale=${locale}`,
    `--pwfile=${passwordFile}`,
  ]);
  const exit = await initdb.ended;
  if (exit.type !== 'exited' || exit.code !== 0) {
    const hint = owner
      ? ` It runs as "nobody", who must be able to reach ${bin} and the temporary folder.`
      : '';
    throw new HarnessError(withLog(`initdb ${describeExit(exit)}.${hint}`, initdb));
  }

  const { port, release } = await reservePort();
  const server = start(
    'postgres',
    Object.entries({ ...clusterSettings, port }).map(([name, value]) => `--${name}=${value}`),
  );
  defer(async () => {
    // Unlike a kill, this lets it give back its System V shared memory.
    server.process.kill('SIGQUIT');
    await server.finish(5000, new AbortController().signal);
    release();
  });
  const address = { host: '127.0.0.1', port, user: 'seatrial', password, database: 'postgres' };
  const deadline = performance.now() + startMs;
  while (!(await isReady(address))) {
    if (server.exit) throw new HarnessError(withLog(`PostgreSQL ${describeExit(server.exit)}`, server));
    if (performance.now() > deadline)
      throw new HarnessError(withLog('PostgreSQL did not start in time', server));
    await pause(10);
  }
  return address;
}

async function isReady(address: PostgresAddress): Promise<boolean> {
  const link = await logIn(address, {}).catch(() => undefined);
  link?.server.socket.destroy();
  return link?.greeting.at(-1)?.type === 'Z';
}
