import { cp, rm } from 'node:fs/promises';
import { basename, isAbsolute, join, normalize, resolve } from 'node:path';
import { z } from 'zod';
import { commandSchema } from '../core/schemas.ts';
import { expand } from '../core/template.ts';
import { durationSchema, milliseconds } from '../core/time.ts';
import { describeExit } from '../sandbox/child.ts';
import { filesInCommand, launchOf } from '../sandbox/command-line.ts';
import { defineCheck, type Scene } from './check-kind.ts';

export const command = defineCheck({
  subject: 'command',
  options: {
    command: commandSchema.describe(
      'The trimmed output of this command, run in ${trial.dir}. It must exit 0.',
    ),
    files: z
      .array(z.string().min(1))
      .optional()
      .describe('Files or folders copied into ${trial.dir} first, once the agent is done.'),
    timeout: durationSchema.optional().describe('Default: 60s.'),
  },
  agentMade: true,
  expects: 'exits 0',
  describe: ({ command }) => `command ${[command].flat().join(' ')}`,
  files: ({ command, files = [] }) => [
    ...filesInCommand(command),
    ...files.map((file, index) => ({ path: ['files', index], file })),
  ],

  async observe({ command, files = [], timeout = '60s' }, scene) {
    for (const file of files) await copyIn(expand(file, scene.scope), scene);
    const launch = launchOf(command, scene.scope, scene.dir, scene.env());
    const child = await scene.start({ ...launch, keepStdout: true });
    child.process.stdin?.end(scene.answer);
    const exit = await child.finish(milliseconds(timeout), scene.signal);
    const output = child.stdout().trim();
    const code = exit?.type === 'exited' ? exit.code : undefined;
    if (code === 0) return { value: output, holds: true };

    // A program that the agent was to make may be missing by its fault; one on the PATH cannot be.
    if (exit?.type === 'not-started' && !launch.program.includes('/'))
      throw new Error(`the command ${describeExit(exit)}`);
    const log = [output, child.takeStderr()].filter(Boolean).join('\n').slice(-1500);
    const found = `it ${exit ? describeExit(exit) : `timed out after ${timeout}`}${log && `: ${log}`}`;
    // The shell says 126 or 127 when it could not run the command at all.
    return {
      value: output,
      holds: false,
      vetoed: true,
      found,
      unsure: code === undefined || code === 126 || code === 127,
    };
  },
});

/** To the same relative path, or by its own name if it is from outside the spec's folder. */
async function copyIn(file: string, { specDir, dir }: Scene): Promise<void> {
  const outside = isAbsolute(file) || normalize(file).startsWith('..');
  const target = join(dir, outside ? basename(file) : file);
  // Whatever the agent left there, a link included, must not stand in for the hidden file.
  if (resolve(target) !== resolve(dir)) await rm(target, { recursive: true, force: true });
  await cp(resolve(specDir, file), target, { recursive: true, dereference: true });
}
