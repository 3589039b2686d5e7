import { Command } from 'commander';
import { version } from '../core/package.ts';
import { calibrateCommand } from './calibrate.ts';
import { collectCommand } from './collect.ts';
import { compareCommand } from './compare.ts';
import { demoCommand } from './demo.ts';
import { doctorCommand } from './doctor.ts';
import { explainCommand } from './explain.ts';
import { gateCommand } from './gate.ts';
import { historyCommand } from './history.ts';
import { importCommand } from './import.ts';
import { initCommand } from './init.ts';
import { stdout } from './output.ts';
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
  historyCommand,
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

/** The whole command line, not yet parsed. The manual's page of commands is written from it too. */
export function seatrialCommand(): Command {
  const program = new Command('seatrial')
    .description(
      'Runs an agent many times, on reworded input and under injected faults, and reports how reliable it is.',
    )
    .version(version)
    .configureOutput({ writeOut: (text) => void stdout.write(text) })
    .exitOverride();
  for (const add of commands) add(program);
  return program;
}
