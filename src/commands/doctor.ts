import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Capability, Checkup } from '../core/command-results.ts';
import { messageOf } from '../core/errors.ts';
import { version } from '../core/package.ts';
import { FORMAT } from '../core/run.ts';
import { listed } from '../core/text.ts';
import { Engine } from '../env/containers/engine.ts';
import { Images } from '../env/containers/images.ts';
import { nodeImageFor } from '../env/containers/runtime.ts';
import { probeSandbox } from '../env/sandbox/bubblewrap.ts';
import { Supervisor } from '../env/sandbox/supervisor.ts';
import { findInstalled, type Program, programs } from '../env/services/programs.ts';

type Finding = Pick<Capability, 'available' | 'detail' | 'remedies'>;

const git: Program = {
  title: 'Git',
  names: ['git'],
  dirs: [],
  install: {
    'Debian, Ubuntu': 'sudo apt-get install git',
    macOS: 'brew install git',
    conda: 'conda install -c conda-forge git',
  },
};

/**
 * Says what this machine can do. Each program is really started, since one can be there and not work.
 *
 * @example
 * const missing = (await doctor()).capabilities.filter(({ available }) => !available);
 */
export async function doctor(): Promise<Checkup> {
  const asked: [Capability['name'], string, Finding | Promise<Finding>][] = [
    ['node', 'everything', node()],
    ['sandbox', "keeping agents from this machine's files and network", sandbox()],
    ['containers', 'a sandbox or a service with an image, a Dockerfile or a compose file', containers()],
    ['sqlite', 'services of type sqlite', sqlite()],
    ['postgres', 'services of type postgres', program(programs.postgres)],
    ['redis', 'services of type redis', program(programs.redis)],
    ['s3', 'services of type s3', program(programs.s3)],
    ['git', 'a workspace from a git commit', program(git)],
  ];
  return {
    format: FORMAT,
    seatrial: version,
    platform: `${process.platform} ${process.arch}`,
    capabilities: await Promise.all(
      asked.map(async ([name, neededFor, finding]) => ({ name, ...(await finding), neededFor })),
    ),
  };
}

function node(): Finding {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  return major > 20 || (major === 20 && minor >= 19)
    ? found(process.version)
    : missing(`${process.version} is older than 20.19`, ['Install a newer one from https://nodejs.org.']);
}

async function sandbox(): Promise<Finding> {
  const probe = await probeSandbox();
  return probe.usable ? found(probe.version) : missing(probe.reason, [probe.remedy]);
}

async function containers(): Promise<Finding> {
  const supervisor = new Supervisor();
  try {
    const engine = await Engine.find(supervisor);
    if (!(engine instanceof Engine)) return missing(engine.reason, [engine.remedy]);
    const { name, version, platform } = engine;
    const image = nodeImageFor(engine);
    const lacks =
      image &&
      (await new Images(engine, supervisor.scratch).get({ image }).then(
        () => false,
        () => true,
      ));
    if (lacks)
      return missing(
        `${name} has no ${image}, from which Seatrial takes the Node that it runs in containers`,
        [`${name} pull ${image}`],
      );
    const compose = await engine
      .run(['compose', 'version', '--short'], { ms: 20_000 })
      .catch(() => undefined);
    return found(
      `${name} ${version} on ${platform}, with ${compose ? `compose ${firstLine(compose)}` : 'no compose'}`,
    );
  } finally {
    await supervisor.close();
  }
}

async function sqlite(): Promise<Finding> {
  try {
    const { default: Database } = await import('libsql');
    const database = new Database(':memory:');
    const [row] = database.prepare('select sqlite_version()').raw().all();
    database.close();
    return found(`SQLite ${row}, built in`);
  } catch (error) {
    return missing(`libsql does not load: ${firstLine(messageOf(error))}`, [
      'npm install --include=optional',
    ]);
  }
}

async function program({ names, dirs, install }: Program): Promise<Finding> {
  const remedies = Object.entries(install).map(([system, command]) => `${system}: ${command}`);
  const path = findInstalled(names, dirs);
  if (!path) return missing(`found no ${listed(names, 'or')} on PATH or in the usual places`, remedies);
  try {
    const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 20_000 });
    const number = /\d+(\.\d+)+|RELEASE\.\S+/.exec(stdout)?.[0];
    return found(number ? `${number} at ${path}` : path);
  } catch (error) {
    return missing(
      `${path} does not run: ${firstLine(messageOf(error).replace(/^Command failed.*\n(?=.)/, ''))}`,
      remedies,
    );
  }
}

function found(detail: string): Finding {
  return { available: true, detail, remedies: [] };
}

function missing(detail: string, remedies: string[]): Finding {
  return { available: false, detail, remedies };
}

function firstLine(text: string): string {
  return text.trim().split('\n')[0] ?? '';
}
