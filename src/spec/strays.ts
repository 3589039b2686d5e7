import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { InputError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Judge } from '../core/judge.ts';
import { realPath } from '../core/paths.ts';
import { calibrationFile, readCalibrations } from './calibrations.ts';
import { readDocument } from './files/document.ts';
import { regressionFiles, regressionsDir } from './regressions.ts';

// Promoted tasks and calibrations go by their spec's file name, so a spec that is copied or renamed would run without them.

/** Throws if promoted tasks beside this spec belong to no spec, or are built on its own tasks while it has none. */
export async function refuseStrayTasks(
  file: string,
  tasks: readonly { id: string; input: string }[],
): Promise<void> {
  const own = regressionsDir(file);
  const dir = dirname(file);
  const names = namesIn(dir);
  const folders = names.filter((name) => name.endsWith('.regressions')).map((name) => join(dir, name));
  const stemOf = (name: string): string => basename(name, extname(name));
  const specsOf = (folder: string): string[] =>
    names.filter((name) => /\.(ya?ml|json|[cm]?[jt]s)$/i.test(name) && stemOf(name) === stemOf(folder));
  for (const folder of folders.filter((each) => regressionFiles(each).length > 0)) {
    const links = folders.filter((other) => realPath(other) === realPath(folder));
    if (links.some((link) => basename(link) === basename(own))) continue;
    const [owner] = links.flatMap(specsOf);
    if (owner === undefined) {
      throw new InputError(
        `the promoted tasks in ${basename(folder)} belong to no spec, so nothing runs them. Move them to ${basename(own)}, or delete them.`,
        { file },
      );
    }
    if (!existsSync(own) && (await holdsTasksFor(folder, join(dir, owner), tasks))) {
      throw new InputError(
        `the promoted tasks in ${basename(folder)} are built on tasks that this spec has too, but it reads only ${basename(own)}. Link or copy the folder to that name, or make an empty folder there to run without them.`,
        { file },
      );
    }
  }
}

/** Gives a note on each calibration that lies beside this spec and seems meant for it. */
export async function strayCalibrations(file: string, judges: readonly Judge[]): Promise<string[]> {
  const dir = dirname(file);
  const notes: string[] = [];
  const calibrations = calibrationFile({ file, dir });
  for (const other of judges.length > 0 ? otherSpecsFiles(calibrations, '.calibration.json') : []) {
    const entries = await readCalibrations(other).catch(() => []);
    if (entries.some((entry) => judges.some(({ rubric }) => rubric === entry.rubric)))
      notes.push(
        `The calibration in ${basename(other)} was not used, since this spec's goes in ${basename(calibrations)}. Rename, copy or link that file to use it.`,
      );
  }
  return notes;
}

/** Where `own` is absent, what other specs keep beside it under the same ending. */
function otherSpecsFiles(own: string, ending: string): string[] {
  if (existsSync(own)) return [];
  const dir = dirname(own);
  return namesIn(dir)
    .filter((name) => name.endsWith(ending))
    .map((name) => join(dir, name));
}

/** True if one is built on a task of this spec. Unrelated specs share ids such as task-1, so the owner's input counts too. */
async function holdsTasksFor(
  folder: string,
  owner: string,
  tasks: readonly { id: string; input: string }[],
): Promise<boolean> {
  // A mistake in another spec's file is for that spec to report.
  const read = async (file: string): Promise<Record<string, unknown>> => {
    const value = (await readDocument(file).catch(() => undefined))?.value;
    return isObject(value) ? value : {};
  };
  const written = (await read(owner)).tasks;
  const theirs = (Array.isArray(written) ? (written as unknown[]) : []).filter((task) => isObject(task));
  const inputs = new Map(theirs.map(({ id, input }, at) => [String(id ?? `task-${at + 1}`), input]));
  for (const name of regressionFiles(folder)) {
    const like = String((await read(join(folder, name))).like);
    if (tasks.some(({ id, input }) => id === like && (inputs.get(id) ?? input) === input)) return true;
  }
  return false;
}

function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir).sort();
  } catch {
    // A spec can be readable in a folder that may not be listed.
    return [];
  }
}
