import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { HarnessError } from '../../../core/errors.ts';
import { pause } from '../../../core/time.ts';
import { type Child, withLog } from '../../sandbox/child.ts';
import { privateEnv } from '../../sandbox/command-line.ts';
import { isListening, reservePort } from '../ports.ts';
import { programs, requireProgram } from '../programs.ts';
import type { PrepareContext } from '../service-kind.ts';
import type { Account } from './client.ts';

const patienceMs = 60_000;

interface ServerContext {
  account: Account;
  /** `127.0.0.1:PORT` */
  address: string;
  start(args: string[], env?: Record<string, string>): Child;
  run: PrepareContext;
}

/** Starts Garage or MinIO on loopback, for the length of the run. */
export async function startServer(
  name: 'garage' | 'minio' | undefined,
  region: string,
  run: PrepareContext,
): Promise<Account> {
  const install = { conda: 'conda install -c conda-forge minio-server' };
  const program = requireProgram(
    name ? { ...programs.s3, title: name, names: [name], ...(name === 'minio' && { install }) } : programs.s3,
  );
  const address = `127.0.0.1:${await portFor(run)}`;
  // Garage takes keys of this shape only.
  const account = { url: `http://${address}`, region, accessKeyId: `GK${hex(12)}`, secretAccessKey: hex(32) };
  const start: ServerContext['start'] = (args, env) => {
    const child = run.supervisor.start({
      program,
      args,
      cwd: run.dir,
      env: { ...privateEnv(run.dir), ...env },
    });
    run.defer(async () => void (await child.kill()));
    return child;
  };
  await (basename(program) === 'garage' ? startGarage : startMinio)({ account, address, start, run });
  return account;
}

async function startGarage({ account, address, start, run }: ServerContext): Promise<void> {
  const rpc = `127.0.0.1:${await portFor(run)}`;
  const config = join(run.dir, 'garage.toml');
  const settings = {
    metadata_dir: join(run.dir, 'meta'),
    data_dir: join(run.dir, 'data'),
    replication_factor: 1,
    compression_level: 'none',
    rpc_bind_addr: rpc,
    rpc_public_addr: rpc,
    rpc_secret: hex(32),
    's3_api.api_bind_addr': address,
    's3_api.s3_region': account.region,
  };
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  writeFileSync(config, lines.join(''), { mode: 0o600 });
  const env = { GARAGE_CONFIG_FILE: config, RUST_LOG: 'warn' };
  const server = start(['server'], env);
  for (const each of [rpc, address]) await ready(server, () => isListening(Number(each.split(':')[1])));

  const garage = async (...args: string[]): Promise<string> => {
    const child = start(args, env);
    const exit = await child.finish(patienceMs, new AbortController().signal);
    if (exit?.type === 'exited' && exit.code === 0) return child.takeStderr();
    throw new HarnessError(withLog(`"garage ${args.slice(0, 2).join(' ')}" failed`, child));
  };
  const [node = ''] = /[\da-f]{64}/.exec(await garage('node', 'id', '--quiet')) ?? [];
  await garage('layout', 'assign', '--zone', 'local', '--capacity', '1T', node);
  await garage('layout', 'apply', '--version', '1');
  await garage('key', 'import', '--yes', account.accessKeyId, account.secretAccessKey);
  await garage('key', 'allow', '--create-bucket', account.accessKeyId);
}

async function startMinio({ account, address, start, run }: ServerContext): Promise<void> {
  const server = start(['server', '--quiet', '--address', address, join(run.dir, 'data')], {
    MINIO_ROOT_USER: account.accessKeyId,
    MINIO_ROOT_PASSWORD: account.secretAccessKey,
    MINIO_SITE_REGION: account.region,
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
  });
  // It listens a little before it can serve.
  await ready(server, () =>
    fetch(`${account.url}/minio/health/cluster`, { method: 'HEAD' }).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
}

async function ready(server: Child, isUp: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + patienceMs;
  while (!(await isUp())) {
    if (!server.running || performance.now() > deadline) {
      await server.kill();
      throw new HarnessError(withLog('its server did not come up', server));
    }
    await pause(10);
  }
}

async function portFor({ defer }: PrepareContext): Promise<number> {
  const { port, release } = await reservePort();
  defer(async () => release());
  return port;
}

function hex(bytes: number): string {
  return randomBytes(bytes).toString('hex');
}
