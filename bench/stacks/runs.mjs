// Runs the built command line on a stack. A folder that holds a finished run is read, and not run again.
import { spawnSync } from 'node:child_process';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openRun } from '../../dist/index.js';

const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Pass, fail, inconclusive and errored. Any other exit leaves no whole run. */
const verdicts = [0, 1, 3, 4];

/** `specIn` puts an agent in the folder that it is given, and gives its spec. */
export function runOf(command, folder, specIn, concurrency) {
  const [agent, unfinished, finished] = ['agent', 'unfinished', 'run'].map((name) => join(folder, name));
  if (!existsSync(finished)) {
    for (const each of [agent, unfinished]) rmSync(each, { recursive: true, force: true });
    const spec = join(agent, 'study.json');
    writeFileSync(spec, JSON.stringify(specIn(agent), null, 2));
    const args = [cli, command, spec, '--out', unfinished, '-j', concurrency];
    if (command === 'run') args.push('--no-probe');
    const { status, signal } = spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
    if (!verdicts.includes(status))
      throw new Error(`seatrial ${command} ${spec} ended with ${status ?? signal}.`);
    renameSync(unfinished, finished);
  }
  return openRun(finished);
}
