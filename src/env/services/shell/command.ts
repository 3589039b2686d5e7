import { milliseconds, within } from '../../../core/time.ts';
import { describeExit } from '../../sandbox/child.ts';
import type { TrialContainerAccess } from '../service-kind.ts';

/** `exitCode` is null for a command that did not end by itself. The end of `output` then says why. */
type CommandResult = { output: string; exitCode: number | null };

export type RunCommand = (command: string, signal: AbortSignal) => Promise<CommandResult>;

/** Characters. A model is given the start and the end of anything longer. */
const longestOutput = 30_000;
/** Linux takes no longer argument. */
const longestCommandBytes = 128 * 1024 - 1;
const inBestShell = 'exec 2>&1; command -v bash >/dev/null && exec bash -c "$0"; exec /bin/sh -c "$0"';

export async function runCommand(
  command: string,
  timeout: string,
  container: TrialContainerAccess,
  signal: AbortSignal,
): Promise<CommandResult> {
  if (command.includes('\0') || Buffer.byteLength(command) > longestCommandBytes)
    return { output: '[The command was not run: it is over 128 KB, or holds a zero byte.]', exitCode: null };
  const child = await container.start({
    program: '/bin/sh',
    args: ['-c', inBestShell, command],
    keepStdout: true,
    keepLeftovers: true,
  });
  child.process.stdin?.end();
  const exit = (await within(child.exited, milliseconds(timeout), signal))?.value;
  if (!exit) await child.kill();
  const output = shortened(child.stdout());
  if (exit?.type === 'exited' && !child.overLimit) return { output, exitCode: exit.code };
  const ending = child.overLimit ?? (exit ? describeExit(exit) : `was stopped after ${timeout}`);
  return { output: `${output}\n[The command ${ending}.]`.trimStart(), exitCode: null };
}

function shortened(text: string): string {
  if (text.length <= longestOutput) return text;
  const half = longestOutput / 2;
  return `${text.slice(0, half)}\n[${text.length - longestOutput} characters left out]\n${text.slice(-half)}`;
}
