import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { findProgram } from '../../core/paths.ts';
import { procFile, treeOf } from '../../core/processes.ts';

/** Wide, so that a program which wraps its text seldom breaks a phrase that a check looks for. */
export const terminalSize = { cols: 1000, rows: 100 };

/** Node cannot open a terminal without native code. This program can, and every sandbox shows it. */
const script = '/usr/bin/script';
let isUsable: boolean | undefined;

/** Other programs of that name, as on macOS, take other options and cannot be fed from a socket. */
export function canOpenTerminal(): boolean {
  isUsable ??= /util-linux/.test(spawnSync(script, ['--version'], { encoding: 'utf8' }).stdout ?? '');
  return isUsable;
}

interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Readonly<Record<string, string>>;
  terminal?: boolean;
}

/** The launch itself, unless it asks for a terminal. Stderr stays a pipe, so that a log is no part of the screen. */
export function withTerminal<Launch extends Command>(launch: Launch): Launch {
  const { terminal, program, args, cwd, env } = launch;
  if (!terminal) return launch;
  // Started directly, a missing program is reported as one.
  const exists = program.includes('/') ? existsSync(resolve(cwd, program)) : findProgram(program, env.PATH);
  if (!exists) return { ...launch, terminal: false };
  const inside = [
    `stty cols ${terminalSize.cols} rows ${terminalSize.rows}`,
    env.SHELL === undefined ? 'unset SHELL' : `SHELL=${quoted(env.SHELL)}`,
    `exec ${[program, ...args].map(quoted).join(' ')} 2>&9 9>&-`,
  ].join('; ');
  return {
    ...launch,
    terminal: false,
    program: '/bin/sh',
    args: ['-c', `SHELL=/bin/sh exec ${script} -qefc "$0" /dev/null 9>&2`, inside],
    env: { TERM: 'xterm', ...env },
  };
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The number of read(2), by architecture. */
const readCall = { x64: 0, arm64: 63 }[process.arch as string];

/** True if this process or a descendant is blocked in reading its standard input. An event loop's wait is not seen. */
export function isReadingInput(pid: number): boolean {
  return treeOf(pid).some((member) => procFile(member, 'syscall').startsWith(`${readCall} 0x0 `));
}
