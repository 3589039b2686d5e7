import { basename, isAbsolute, join, normalize, resolve } from 'node:path';
import { z } from 'zod';
import { type CommandLine, commandSchema } from '../../core/schemas.ts';
import { expand, placeholdersIn, type Scope } from '../../core/template.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import { describeExit } from '../../env/sandbox/child.ts';
import { filesInCommand, launchOf } from '../../env/sandbox/command-line.ts';
import { defineCheck, type Evidence } from './check.ts';

/** The end of a pipe that only passes text on. /bin/sh may have no `pipefail`. */
const lastFilter = /[^|]\| *(tail|head|tee|cat)(?: [^|;&'"`()\n]*)?\s*$/;

export const command = defineCheck({
  subject: 'command',
  options: {
    command: commandSchema.describe(
      'Subject: the trimmed output of this command, which must exit 0. It runs in ${trial.dir}, with the answer on stdin.',
    ),
    files: z
      .array(z.string().min(1))
      .optional()
      .describe(
        'With "command": files or folders that are hidden from the agent. They are copied into ${trial.dir} once it is done.',
      ),
    timeout: durationSchema.optional().describe('With "command": its time limit. Default: 60s.'),
  },
  agentMade: true,
  expects: 'exits 0',
  describe: ({ command }) => `command ${[command].flat().join(' ')}`,
  files: ({ command, files = [] }) => [
    ...filesInCommand(command),
    ...files.map((file, index) => ({ path: ['files', index], file })),
  ],

  problems({ command }, matcher) {
    const filter =
      typeof command === 'string' && !/pipefail|PIPESTATUS/.test(command) && lastFilter.exec(command)?.[1];
    if (!filter || matcher) return [];
    const message = `ends in "| ${filter}", so the exit code is that of ${filter}, which is 0 whatever came before. Leave the pipe out, or check the output with a matcher.`;
    return [{ path: ['command'], message }];
  },

  reads: () => ['program'],
  async observe({ command, files = [], timeout = '60s' }, evidence, { role, matcher }) {
    for (const file of files) await copyIn(expand(file, evidence.scope), evidence);
    const launch = launchOf(
      role === 'expect' && !matcher ? everyLineCounting(command) : command,
      evidence.scope,
      evidence.dir,
      evidence.env(),
    );
    const addresses = addressesIn(command, evidence.scope);
    const child = await evidence.start({ ...launch, addresses, keepStdout: true, limits: {} });
    child.process.stdin?.end(evidence.answer);
    const exit = await child.finish(milliseconds(timeout), evidence.signal);
    if (child.overLimit)
      return { value: undefined, holds: false, found: `it ${child.overLimit}`, unsure: true };
    const output = child.stdout().trim();
    const code = exit?.type === 'exited' ? exit.code : undefined;
    if (code === 0) return { value: output, holds: true };

    // A program that the agent was to make may be missing by its fault; one on the PATH cannot be.
    if (exit?.type === 'not-started' && !launch.program.includes('/'))
      throw new Error(`the command ${describeExit(exit)}`);
    const stderr = child.takeStderr();
    const log = [output, stderr].filter(Boolean).join('\n').slice(-1500);
    const hint = child.hint(log);
    const ending = exit ? describeExit(exit) : `timed out after ${timeout}`;
    const found = `it ${ending}${log && `: ${log}`}${hint ? `\n${hint}` : ''}`;
    // As with grep and test, a plain "no" is a quiet exit code 1. A script that crashed must not pass a `never` rule.
    return {
      value: output,
      holds: false,
      vetoed: true,
      found,
      unsure: code !== 1 || stderr !== '' || hint !== undefined,
    };
  },
});

/** As in a CI step, a line that fails ends the script, unless the script looks at exit codes itself. */
function everyLineCounting(command: CommandLine): CommandLine {
  const isScript = typeof command === 'string' && command.trim().includes('\n');
  return isScript && !command.includes('$?') ? `set -e; ${command}` : command;
}

/** The URL of each service that the command refers to, by whichever of its references. */
function addressesIn(command: CommandLine, { references }: Scope): string[] {
  return placeholdersIn(command).flatMap(({ type, name }) =>
    type === 'reference' ? (references[name.replace(/\.[^.]*$/, '.url')] ?? []) : [],
  );
}

/** To the same relative path, or by its own name if it is from outside the spec's folder. */
async function copyIn(file: string, { specDir, dir, files }: Evidence): Promise<void> {
  const outside = isAbsolute(file) || normalize(file).startsWith('..');
  await files.write(join(dir, outside ? basename(file) : file), { copyOf: resolve(specDir, file) });
}
