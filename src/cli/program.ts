import { Console } from 'node:console';
import { CommanderError } from 'commander';
import { BudgetError, codeOf, HarnessError, InputError, messageOf } from '../core/errors.ts';
import { seatrialCommand } from './commands.ts';
import { limitHeapGrowth } from './heap.ts';
import { outputError, printable } from './output.ts';

limitHeapGrowth(25);
// Users' scripts, services and plugins run in this process, and what they log must not get into the results.
globalThis.console = new Console(process.stderr);
// The library's own warnings are printed plainly, and even where Node's are turned off.
const nodeListeners = process.listeners('warning');
process.removeAllListeners('warning').on('warning', (warning) => {
  if (codeOf(warning)?.startsWith('SEATRIAL_')) process.stderr.write(`Warning: ${warning.message}\n`);
  else for (const listener of nodeListeners) listener(warning);
});
// Progress and the output of users' code are not results, so failing to write them is not an error.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
// Node's own exit code for these is 1, which would read as a failed gate.
process.on('uncaughtException', (error) => void fail(error));
process.once(
  'beforeExit',
  () => void fail(new HarnessError('a script or plugin awaits a promise that nothing will settle')),
);

seatrialCommand()
  .parseAsync()
  .then(() => exit(), fail);

async function fail(error: unknown): Promise<void> {
  if (error instanceof CommanderError) return exit(error.exitCode === 0 ? 0 : 2);
  const { text, code } = describeFailure(error);
  process.stderr.write(`${text}\n`);
  return exit(code);
}

/** Users' code may hold timers or sockets open, so the process is ended outright, once its output has drained. */
async function exit(code = process.exitCode): Promise<void> {
  const lost = await outputError();
  if (lost)
    process.stderr.write(
      `Seatrial could not write all of its output (${lost.message}). Send it somewhere else, or make room.\n`,
    );
  await new Promise((resolve) => process.stderr.write('', resolve));
  // As elsewhere, a failed gate goes before an error, and an error before an inconclusive gate.
  process.exit(lost && [0, 3].includes(Number(code ?? 0)) ? 4 : code);
}

/** What to tell the user of an error that ended a command, and the exit code. */
function describeFailure(error: unknown): { text: string; code: 2 | 3 | 4 } {
  if (error instanceof InputError) return { text: printable(error.message), code: 2 };
  if (error instanceof BudgetError) return { text: printable(error.message), code: 3 };
  const fromSystem = /^E[A-Z]+$/.test(codeOf(error) ?? '');
  if (error instanceof HarnessError || fromSystem)
    return { text: `Seatrial had to stop: ${printable(messageOf(error))}`, code: 4 };
  const trace = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return {
    text: `Seatrial had to stop. This is a bug in it, or in a script or plugin that the trace names:\n${printable(trace)}`,
    code: 4,
  };
}
