// PostgreSQL and Garage for the bare side, with the settings that Seatrial gives its own.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { AwsV4Signer } from 'aws4fetch';
import pg from 'pg';
import { request } from 'undici';
import { isListening, reservePort } from '../../build/env/services/ports.js';
import { clusterSettings } from '../../build/env/services/postgres/cluster.js';
import { programs, requireProgram } from '../../build/env/services/programs.js';
import { schema } from './workload.mjs';

const run = promisify(execFile);
const hex = (bytes) => randomBytes(bytes).toString('hex');

/** Starts a server, and resolves once `connect` does, with its result and a way to stop the server. */
export async function serve([program, ...args], options, connect, signal = 'SIGKILL') {
  const server = spawn(program, args, { stdio: 'ignore', ...options });
  const ended = once(server, 'exit');
  const stop = () => (server.kill(signal) ? ended : undefined);
  const deadline = performance.now() + 60_000;
  while (server.exitCode === null && performance.now() < deadline) {
    await sleep(3);
    const connected = await connect().catch(() => undefined);
    if (connected) return { connected, stop };
  }
  await stop();
  throw new Error(`${program} did not start.`);
}

/** A cluster with the database `seed` in it. */
export async function startPostgres(dir, lanes, defer) {
  const bin = dirname(realpathSync(requireProgram(programs.postgres)));
  // PostgreSQL refuses to run as root.
  const owner = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const options = { cwd: dir, env: { LC_ALL: 'C' }, ...owner };
  const password = hex(16);
  mkdirSync(dir, { mode: 0o700 });
  writeFileSync(join(dir, 'password'), password);
  if (owner.uid) chownSync(dir, owner.uid, owner.gid);
  const setUp = ['-Ddata', '-N', '-Ubench', '-Amd5', '-EUTF8', '--locale=C.UTF-8', '--pwfile=password'];
  await run(join(bin, 'initdb'), setUp, options);

  const { port } = await reservePort();
  const url = (database) => `postgresql://bench:${password}@127.0.0.1:${port}/${database}`;
  const settings = Object.entries({ ...clusterSettings, port }).map(([name, value]) => `--${name}=${value}`);
  const admin = new pg.Pool({ connectionString: url('postgres'), max: lanes, idleTimeoutMillis: 0 });
  admin.on('error', () => {});
  const command = [join(bin, 'postgres'), '-Ddata', ...settings];
  defer((await serve(command, options, () => admin.query('select'), 'SIGQUIT')).stop);
  defer(() => admin.end());

  // Seatrial spares its agents SCRAM's slow hashing, so this side does too.
  await admin.query(`set password_encryption = 'md5'; alter role bench password '${password}'`);
  await admin.query('create database seed template template0 strategy file_copy');
  const seed = new pg.Client(url('seed'));
  await seed.connect();
  await seed.query(schema).finally(() => seed.end());
  return { admin, url };
}

export async function startGarage(dir, defer) {
  const program = requireProgram({ ...programs.s3, title: 'Garage', names: ['garage'] });
  const [api, rpc] = [(await reservePort()).port, (await reservePort()).port];
  const key = { accessKeyId: `GK${hex(12)}`, secretAccessKey: hex(32), region: 'us-east-1' };
  mkdirSync(dir, { mode: 0o700 });
  writeFileSync(
    join(dir, 'garage.toml'),
    `metadata_dir = "${dir}/meta"
     data_dir = "${dir}/data"
     replication_factor = 1
     compression_level = "none"
     rpc_bind_addr = "127.0.0.1:${rpc}"
     rpc_public_addr = "127.0.0.1:${rpc}"
     rpc_secret = "${hex(32)}"
     s3_api = { api_bind_addr = "127.0.0.1:${api}", s3_region = "${key.region}" }`,
  );
  const options = { cwd: dir, env: { GARAGE_CONFIG_FILE: join(dir, 'garage.toml'), RUST_LOG: 'warn' } };
  const isUp = async () => (await isListening(rpc)) && isListening(api);
  defer((await serve([program, 'server'], options, isUp)).stop);
  const garage = async (...args) => (await run(program, args, options)).stdout;
  const node = (await garage('node', 'id', '--quiet')).slice(0, 64);
  await garage('layout', 'assign', '--zone', 'local', '--capacity', '1T', node);
  await garage('layout', 'apply', '--version', '1');
  await garage('key', 'import', '--yes', key.accessKeyId, key.secretAccessKey);
  await garage('key', 'allow', '--create-bucket', key.accessKeyId);

  const url = `http://127.0.0.1:${api}`;
  const cache = new Map();
  async function put(path, body) {
    const signer = new AwsV4Signer({ ...key, service: 's3', cache, method: 'PUT', url: `${url}/${path}` });
    const { headers } = await signer.sign();
    const reply = await request(`${url}/${path}`, { method: 'PUT', headers, body });
    const text = await reply.body.text();
    if (reply.statusCode !== 200) throw new Error(`Garage answered PUT /${path} with ${text}`);
  }
  const env = {
    AWS_ENDPOINT_URL_S3: url,
    AWS_ACCESS_KEY_ID: key.accessKeyId,
    AWS_SECRET_ACCESS_KEY: key.secretAccessKey,
    AWS_REGION: key.region,
  };
  return { put, env };
}
