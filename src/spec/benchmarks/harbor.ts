import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { z } from 'zod';
import { InputError, type Place } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { pathFrom } from '../../core/paths.ts';
import { literal } from '../../core/template.ts';
import { count, listed, some } from '../../core/text.ts';
import { readText } from '../../files/text.ts';
import type { Benchmark } from './benchmark.ts';
import { type HarborConfig, readHarborConfig, testsApart, unsupportedIn } from './harbor-config.ts';

const options = {
  harbor: z
    .string()
    .min(1)
    .describe('A Harbor or Terminal-Bench 2 task folder, or a folder that holds such folders.'),
  build: z
    .boolean()
    .optional()
    .describe(
      'With "harbor" and true: builds each task\'s Dockerfile, even if the task names a ready image.',
    ),
};

export const harbor: Benchmark<typeof options> = {
  key: 'harbor',
  options,
  async read({ harbor: path, build = false }, { spec, dir, placeOf }) {
    const place = placeOf(['harbor']);
    const folders = taskFoldersIn(pathFrom(dir, path), place);
    const hasOwnTimeout = Object.hasOwn(spec.tasks as object, 'timeout');
    const leftOut = new Map<string, string[]>();
    const unset = new Set<string>();
    const rows = [];
    for (const folder of folders) {
      const config = await readHarborConfig(join(folder, 'task.toml'), unset);
      const id = basename(resolve(folder));
      const feature = unsupportedIn(config, folder);
      if (feature) leftOut.set(feature, [...(leftOut.get(feature) ?? []), id]);
      if (feature) continue;
      const { timeout_sec: seconds } = config.agent;
      const task = {
        id,
        input: literal(withoutCanary(await readText(join(folder, 'instruction.md')))),
        ...(seconds && !hasOwnTimeout && { timeout: `${seconds}s` }),
        ...keysOf(config, folder, dir, build),
      };
      rows.push({ task, placeOf: () => ({ file: join(folder, 'task.toml') }) });
    }
    const notes = [...leftOut].map(
      ([feature, ids]) =>
        `Seatrial cannot give a Harbor task ${feature}, so it left out ${count(ids.length, 'task')}: ${some(ids)}.`,
    );
    if (rows.length === 0) throw new InputError(notes.join(' '), place);
    if (unset.size > 0)
      notes.push(
        `Harbor tasks ask for ${listed([...unset])} from your shell, which they are not given. To give a value, set it under "sandbox.env".`,
      );
    const answers = folders.flatMap((folder) => ['tests', 'solution'].map((name) => resolve(folder, name)));
    return { rows, notes, hidden: answers.filter(existsSync) };
  },
};

/** Harbor's own downloads put each task a few folders deep. */
const mostDepth = 4;

function taskFoldersIn(root: string, place: Place): string[] {
  const isFolder = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  if (!isFolder(root))
    throw new InputError(`there is no folder ${root}. Paths start from the spec's folder.`, place);
  function under(folder: string, depth: number): string[] {
    if (existsSync(join(folder, 'task.toml'))) return [folder];
    if (existsSync(join(folder, 'task.yaml')))
      throw new InputError(
        `${folder} is a task of Terminal-Bench 1. Convert it first, with: harbor task migrate`,
        place,
      );
    const names = depth < mostDepth ? readdirSync(folder).filter((name) => !name.startsWith('.')) : [];
    const inside = names.sort().map((name) => join(folder, name));
    return inside.filter(isFolder).flatMap((each) => under(each, depth + 1));
  }
  const folders = under(root, 0);
  if (folders.length === 0) throw new InputError(`no folder in ${root} has a task.toml.`, place);
  return folders;
}

/** Comments at the top that mark the text as a benchmark's, to keep it out of training data. Harbor drops them too. */
function withoutCanary(text: string): string {
  return text.replace(/^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\r?\n)+/i, '').trim();
}

function keysOf(config: HarborConfig, folder: string, specDir: string, build: boolean): JsonObject {
  const { metadata, agent, environment, verifier, solution } = config;
  const path = (name: string): string => literal(relative(specDir, join(folder, name)));
  const hasDockerfile = (name: string): boolean => existsSync(join(folder, name, 'Dockerfile'));
  const imageOf = (image: string | undefined, name: string): JsonObject =>
    image && !(build && hasDockerfile(name)) ? { image } : { dockerfile: path(name) };
  const limitsOf = ({ workdir, cpus, memory, env }: typeof environment): object => ({
    workdir,
    cpus,
    memory,
    env,
  });
  const agentImage = imageOf(environment.docker_image, 'environment');
  // Many tasks ask for a server, which the tests then call.
  const sandbox = { ...agentImage, ...limitsOf(environment), user: agent.user, keepProcesses: true };
  const testImage = verifier.environment?.docker_image;
  const container = testsApart(verifier) && {
    ...(testImage || hasDockerfile('tests') ? imageOf(testImage, 'tests') : agentImage),
    ...limitsOf(verifier.environment ?? environment),
    user: verifier.user,
    artifacts: ['/logs/artifacts', ...config.artifacts.map(literal)],
  };
  const solved = existsSync(join(folder, 'solution/solve.sh')) && {
    // Harbor grades a solution by its tests, whatever its exit code.
    command: 'chmod +x /solution/solve.sh; $(command -v bash || echo sh) -c /solution/solve.sh; exit 0',
    env: { DEBIAN_FRONTEND: 'noninteractive', ...solution.env },
    files: { '/solution': path('solution') },
  };
  const network = verifier.network_mode ?? (verifier.environment ?? environment).network_mode;
  const isOffline = network ? network === 'no-network' : environment.allow_internet === false;
  const tests = {
    harbor: path('tests'),
    env: verifier.env,
    offline: isOffline || undefined,
    container: container || undefined,
  };
  // This drops the keys that have no value.
  return JSON.parse(
    JSON.stringify({
      tags: [metadata.difficulty, metadata.category].filter((tag) => typeof tag === 'string' && tag !== ''),
      sandbox,
      expect: [{ ...tests, timeout: `${verifier.timeout_sec}s` }],
      solution: solved || undefined,
    }),
  ) as JsonObject;
}
