import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { Chain } from '../../src/gateway/faults/chain.ts';
import { project, root } from '../project.fixture.ts';

const examples = join(root, 'examples/stacks');
const generated = ['node_modules', '.venv', '.seatrial'];

export const stackNames = readdirSync(examples).filter((name) =>
  existsSync(join(examples, name, 'seatrial.yaml')),
);

/** A copy of one example, as a user would make it, linked to the packages that are installed in the original. */
export async function copyOf(name) {
  const from = join(examples, name);
  const packages = existsSync(join(from, 'requirements.txt')) ? '.venv' : 'node_modules';
  if (!existsSync(join(from, packages)))
    throw new Error(`examples/stacks/${name} has no ${packages}. Run: node test/slow/install.mjs ${name}`);
  const copy = project({});
  await cp(from, copy.dir, { recursive: true, filter: (path) => !generated.includes(basename(path)) });
  symlinkSync(join(from, packages), join(copy.dir, packages));
  return copy;
}

/** Runs one trial of an example, in which the first call to the model meets this fault and no other call does. */
export async function withFirstModelCall(name, fault) {
  const copy = await copyOf(name);
  const spec = parse(readFileSync(join(copy.dir, 'seatrial.yaml'), 'utf8'));
  const faultSchedule = { task: spec.tasks[0].id, repeat: 1, lambda: 0.1, burstiness: 0 };
  copy.write('seatrial.yaml', {
    ...spec,
    trials: 1,
    seed: seedWithOneBadStep(faultSchedule),
    lambda: [faultSchedule.lambda],
    faults: { burstiness: faultSchedule.burstiness, use: [{ ...fault, service: 'llm' }] },
  });
  const { trials, steps } = await copy.run(['--no-probe']);
  const trial = trials.find(({ lambda }) => lambda > 0);
  return { trial, steps: await steps(trial) };
}

function seedWithOneBadStep(faultSchedule) {
  for (let seed = 1; ; seed++) {
    const chain = new Chain({ ...faultSchedule, seed }, 'llm');
    const [first, ...later] = Array.from({ length: 20 }, () => chain.step([{ weight: 1 }]));
    if (first && !later.some(Boolean)) return seed;
  }
}
