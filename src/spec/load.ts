import { basename, dirname, resolve } from 'node:path';
import { InputError, messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { lookalikes } from '../core/lookalikes.ts';
import { traitsOf } from '../env/services/index.ts';
import { readBenchmark } from './benchmarks/index.ts';
import { CodeIndex } from './code.ts';
import { spellOutFaults } from './faults.ts';
import { judgesOf } from './judges.ts';
import { inside, Mistakes } from './mistakes.ts';
import { addParaphrases, paraphraseFile } from './paraphrases.ts';
import { parse } from './parse.ts';
import { builtInKinds, type Kinds, withPlugin } from './plugin.ts';
import { regressionsDir } from './regressions.ts';
import { type ParsedSpec, type SpecInput, specSchema } from './schema.ts';
import { refuseUnhideable } from './secrets.ts';
import { withSolutions } from './solutions.ts';
import type { LoadedSpec, Spec } from './spec.ts';
import { nameChecks, type WrittenTask } from './spec.ts';
import { findSpec, givenSpec, readSpec, type WrittenSpec } from './spec-file.ts';
import { refuseStrayTasks, strayCalibrations } from './strays.ts';
import { gatherTasks, taskFileOf } from './tasks.ts';
import { validateRoutes } from './validate/routes.ts';
import { validate } from './validate/validate.ts';

/**
 * Reads and checks a spec, from a file, a folder that holds one, or an object whose paths start from `objectDir`.
 * Throws an InputError that lists what is wrong. Unless `toRun`, what only a trial needs (keys, files) may be absent.
 * With `keyless`, environment variables may be, since the trials run elsewhere.
 * With `solution`, the tasks' own solutions take the place of the agents.
 */
export async function loadSpec(
  source: string | SpecInput | undefined,
  objectDir = '.',
  { toRun = true, keyless = false, solution = false } = {},
): Promise<LoadedSpec> {
  const file = typeof source === 'object' ? null : findSpec(source);
  const origin = file === null ? givenSpec(source) : await readSpec(file);
  const shownDir = file === null ? objectDir : dirname(file);
  const dir = resolve(shownDir);
  const mistakes = new Mistakes({ keyless: keyless || solution });

  const kinds = await loadKinds(origin, dir);
  const spec = parse(specSchema(kinds), origin.value, origin, mistakes);
  mistakes.throwIfAny();
  if (!spec) throw new Error('a spec was refused with no reason given');

  const code = new CodeIndex(dir, mistakes);
  const taskFile = taskFileOf(spec);
  code.add(
    spec.plugins.map((plugin, index) => ({ path: ['plugins', index], file: plugin })),
    origin,
  );
  if (taskFile) code.add([{ path: ['tasks', 'from'], file: taskFile, hidden: true }], origin);
  mistakes.throwIfAny();

  const regressions = file && regressionsDir(file);
  const benchmark = await readBenchmark({ spec, dir: shownDir, ...inside(origin, 'tasks') });
  Object.assign(spec.services, benchmark?.services);
  const benchmarkRows = benchmark?.rows;
  const tasks = await gatherTasks({
    spec,
    origin,
    dir: shownDir,
    regressions,
    kinds,
    mistakes,
    benchmarkRows,
  });
  const notes = toRun ? await addParaphrases(tasks, paraphraseFile({ file, dir: shownDir }), mistakes) : [];
  if (toRun)
    validate({
      spec,
      origin,
      dir,
      tasks,
      services: traitsOf(spec.services),
      secrets: spec.secrets,
      kinds,
      code,
      mistakes,
    });
  mistakes.throwIfAny();
  if (toRun) await validateRoutes({ spec, origin, dir: shownDir, tasks, mistakes });
  mistakes.throwIfAny();
  const loaded = {
    spec: spellOut(spec, tasks, kinds, dir),
    kinds,
    file,
    dir,
    code: code.hashes,
    hidden: [
      ...code.hidden,
      ...(benchmark?.hidden ?? []),
      ...(file ? [resolve(file), resolve(regressionsDir(file))] : []),
    ],
    placeOf: origin.placeOf,
  };
  if (toRun) refuseUnhideable(loaded.spec, origin.placeOf([]));
  const judges = await judgesOf(loaded);
  if (toRun && file) await refuseStrayTasks(file, loaded.spec.tasks);
  const strays = toRun && file ? await strayCalibrations(file, judges) : [];
  const twins = lookalikes(Object.keys(spec.agents ?? {}), 'agents');
  const whole = { ...loaded, judges, notes: [...(benchmark?.notes ?? []), ...notes, ...strays, ...twins] };
  return solution ? withSolutions(whole) : whole;
}

/** Plugins come first, since they decide what the rest of the spec may say. */
async function loadKinds({ value, placeOf }: WrittenSpec, dir: string): Promise<Kinds> {
  const plugins: unknown[] = isObject(value) && Array.isArray(value.plugins) ? value.plugins : [];
  let kinds = builtInKinds;
  for (const [index, plugin] of plugins.entries()) {
    if (typeof plugin !== 'string') continue;
    kinds = await withPlugin(kinds, plugin, dir).catch((error: unknown) => {
      throw new InputError(messageOf(error), placeOf(['plugins', index]));
    });
  }
  return kinds;
}

function spellOut(
  { agent, agents, ...spec }: ParsedSpec,
  tasks: readonly WrittenTask[],
  kinds: Kinds,
  dir: string,
): Spec {
  const shared = new Set<string>();
  return {
    ...spec,
    name: spec.name ?? basename(dir),
    agents: agent ? { default: agent } : (agents ?? {}),
    never: nameChecks(spec.never, kinds.checks, shared),
    expect: nameChecks(spec.expect, kinds.checks, shared),
    tasks: tasks.map(({ task }) => {
      const taken = new Set(shared);
      return {
        ...task,
        never: nameChecks(task.never, kinds.checks, taken),
        expect: nameChecks(task.expect, kinds.checks, taken),
      };
    }),
    ...spellOutFaults(spec, kinds.faults),
  };
}
