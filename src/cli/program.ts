import { Console } from 'node:console';
import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import { codeOf, HarnessError } from '../core/errors.ts';
import { version } from '../core/package.ts';
import { calibrateCommand } from './calibrate.ts';
import { collectCommand } from './collect.ts';
import { compareCommand } from './compare.ts';
import { demoCommand } from './demo.ts';
import { doctorCommand } from './doctor.ts';
import { explainCommand } from './explain.ts';
import { describeFailure } from './failure.ts';
import { gateCommand } from './gate.ts';
import { importCommand } from './import.ts';
import { initCommand } from './init.ts';
import { outputError, stdout } from './output.ts';
import { paraphraseCommand } from './paraphrase.ts';
import { probeCommand } from './probe.ts';
import { productionCommand } from './production.ts';
import { promoteCommand } from './promote.ts';
import { replayCommand } from './replay.ts';
import { reportCommand } from './report.ts';
import { runCommand } from './run.ts';
import { showCommand } from './show.ts';
import { suiteCommand } from './suite.ts';
import { trialsCommand } from './trials.ts';
import { viewCommand } from './view.ts';
import { workerCommand } from './worker.ts';

const program = new Command('seatrial')
  .description(
    'Runs an agent many times, on reworded input and under injected faults, and reports how reliable it is.',
  )
  .version(version)
  .configureOutput({ writeOut: (text) => void stdout.write(text) })
  .exitOverride();
const commands = [
  demoCommand,
  initCommand,
  runCommand,
  suiteCommand,
  probeCommand,
  reportCommand,
  viewCommand,
  gateCommand,
  compareCommand,
  trialsCommand,
  showCommand,
  replayCommand,
  explainCommand,
  promoteCommand,
  importCommand,
  collectCommand,
  productionCommand,
  calibrateCommand,
  paraphraseCommand,
  workerCommand,
  doctorCommand,
];
for (const add of commands) add(program);

// Where memory is plentiful V8 lets garbage reach three times what is in use, which was most of a large run's peak.
setFlagsFromString('--heap-growing-percent=25');
// Users' scripts, services and plugins run in this process, and what they log must not get into the results.
globalThis.console = new Console(process.stderr);
// The library's own warnings are printed plainly, and even where Node's are turned off.
const nodeListeners = process.listeners('warning');
process.removeAllListeners('warning').on('warning', (warning) => {
  if (codeOf(warning)?.startsWith('SEATRIAL_')) process.stderr.write(`Warning: ${warning.message}\n`);
  else for (const listener of nodeListeners) listener(warning);
});
// Progress, and what users' code prints, are no results, so losing them is no error.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
// Node's own exit code for these is 1, which would read as a failed gate.
process.on('uncaughtException', (error) => void fail(error));
process.once(
  'beforeExit',
  () => void fail(new HarnessError('a script or plugin awaits a promise that nothing will settle')),
);

program.parseAsync().then(() => leave(), fail);

async function fail(error: unknown): Promise<void> {
  if (error instanceof CommanderError) return leave(error.exitCode === 0 ? 0 : 2);
  const { text, code } = describeFailure(error);
  process.stderr.write(`${text}\n`);
  return leave(code);
}

/** Users' code may hold timers or sockets open, so the process is ended outright, once its output has drained. */
async function leave(code = process.exitCode): Promise<void> {
  const lost = await outputError();
  if (lost)
    process.stderr.write(
      `Seatrial could not write all of its output (${lost.message}). Send it somewhere else, or make room.\n`,
    );
  await new Promise((resolve) => process.stderr.write('', resolve));
  // As elsewhere, a failed gate goes before an error, and an error before an inconclusive gate.
  process.exit(lost && [0, 3].includes(Number(code ?? 0)) ? 4 : code);
}
