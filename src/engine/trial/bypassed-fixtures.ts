import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { orNothing, realPath } from '../../core/paths.ts';
import { isDatabaseFile } from '../../env/services/sqlite/sqlite.ts';
import type { TrialContext } from './context.ts';

/**
 * A program that is not told where the trial's database is opens the one that it always has, in its copy of the spec's
 * folder. Checks then read a database that nobody touched. Gives a sentence for each service that this happened to.
 */
export function bypassedFixtures({ run, environment, services }: TrialContext): string[] {
  return Object.entries(run.spec.services).flatMap(([name, options]) => {
    if (options.type !== 'sqlite' || !options.fixture) return [];
    const stem = stemOf(resolve(realPath(run.dir) ?? run.dir, options.fixture));
    const written = [environment.agentCopy(), services.project.files.taken].flatMap(
      (copy) =>
        copy?.changed().filter((path) => {
          const database = path.replace(/-wal$/, '');
          return (
            isDatabaseFile(database) &&
            stemOf(database) === stem &&
            !bytesAt(path).equals(bytesAt(copy.at(path)))
          );
        }) ?? [],
    );
    return written
      .slice(0, 1)
      .map(
        (path) =>
          `"${basename(path)}" was written in the spec's folder, but checks read the trial's own database. Have the program open \${${name}.path}, which you can pass in its "env".`,
      );
  });
}

/** shop.db is what shop.sql builds. */
function stemOf(path: string): string {
  return path.replace(/\.\w+$/, '');
}

function bytesAt(path: string): Buffer {
  return orNothing(() => readFileSync(path)) ?? Buffer.alloc(0);
}
