import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { HarnessError } from '../../core/errors.ts';
import { listed } from '../../core/text.ts';

export interface Program {
  /** As people call it. */
  title: string;
  /** Any one of these will do. The first is preferred. */
  names: readonly string[];
  /** Where packages put it without adding it to PATH. A `*` stands for a version, and the newest wins. */
  dirs: readonly string[];
  /** Install commands, by system. */
  install: Readonly<Record<string, string>>;
}

const homebrew = ['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew'];

/** The programs that services are made of. */
export const programs = {
  postgres: {
    title: 'PostgreSQL',
    // Client packages bring psql and no server, so the server's own set-up program is the sign.
    names: ['initdb'],
    dirs: [
      '/usr/lib/postgresql/*/bin',
      '/usr/pgsql-*/bin',
      ...homebrew.map((prefix) => `${prefix}/opt/postgresql*/bin`),
      '/Applications/Postgres.app/Contents/Versions/*/bin',
    ],
    install: {
      'Debian, Ubuntu': 'sudo apt-get install postgresql',
      macOS: 'brew install postgresql@17',
      conda: 'conda install -c conda-forge postgresql',
    },
  },
  redis: {
    title: 'Redis or Valkey',
    names: ['redis-server', 'valkey-server'],
    dirs: [],
    install: {
      'Debian, Ubuntu': 'sudo apt-get install redis-server',
      macOS: 'brew install redis',
      conda: 'conda install -c conda-forge redis-server',
    },
  },
  s3: {
    title: 'Garage or MinIO',
    names: ['garage', 'minio'],
    dirs: [],
    install: { macOS: 'brew install garage', conda: 'conda install -c conda-forge garage' },
  },
} as const satisfies Record<string, Program>;

/** The path of the first of `names` that is on PATH, in `extraDirs`, or where Homebrew or conda install. */
export function findInstalled(
  names: readonly string[],
  extraDirs: readonly string[] = [],
): string | undefined {
  const { PATH = '', CONDA_PREFIX, MAMBA_ROOT_PREFIX } = process.env;
  const conda = ['miniforge3', 'miniconda3', 'micromamba'].map((name) => join(homedir(), name));
  const prefixes = [CONDA_PREFIX, MAMBA_ROOT_PREFIX, ...homebrew, ...conda, '/opt/conda'];
  const dirs = [
    ...PATH.split(delimiter).filter(Boolean),
    ...extraDirs.flatMap(versionsOf),
    ...prefixes.flatMap((prefix) => (prefix ? join(prefix, 'bin') : [])),
  ];
  return names.flatMap((name) => dirs.map((dir) => resolve(dir, name))).find(isExecutable);
}

/** The program's path. If it is missing, the error says how to install it. */
export function requireProgram(program: Program): string {
  const path = findInstalled(program.names, program.dirs);
  if (!path) throw new HarnessError(missingProgram(program));
  return path;
}

function missingProgram({ title, names, install }: Program): string {
  return [
    `${title} is not installed (looked for ${listed(names, 'or')} on PATH and in the usual places). Install it:`,
    ...Object.entries(install).map(([system, command]) => `  ${system}: ${command}`),
  ].join('\n');
}

function versionsOf(pattern: string): string[] {
  const [, parent, stem = '', rest = ''] = /^(.*\/)([^/]*)\*(.*)$/.exec(pattern) ?? [];
  if (!parent) return [pattern];
  try {
    return readdirSync(parent)
      .filter((name) => name.startsWith(stem))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => parent + name + rest);
  } catch {
    return [];
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
