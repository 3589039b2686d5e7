import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { HarnessError } from '../../../core/errors.ts';
import { isWithin } from '../../../core/paths.ts';
import { copyItems, itemsIn } from './copy.ts';
import type { Workshop } from './program.ts';
import { withholding } from './withheld.ts';

/** Copies a folder of the user's, less all that an agent must not see or be led back to. */
export async function copyFolder(
  dir: string,
  to: string,
  { specDir, hidden, supervisor }: Workshop,
): Promise<void> {
  const given = resolve(specDir, dir);
  if (!statSync(given, { throwIfNoEntry: false })?.isDirectory())
    throw new HarnessError(
      `there is no folder "${dir}" (looked for ${given}). Paths start from the spec's folder.`,
    );
  const from = realpathSync(given);
  const withheld = withholding([...hidden, supervisor.scratch]);
  if (withheld(from))
    throw new HarnessError(`"${dir}" is among a check's hidden "files". Keep the two in separate folders.`);

  const virtualenvs: string[] = [];
  const items = await itemsIn(from, {
    skip(path) {
      if (existsSync(join(from, path, 'pyvenv.cfg'))) virtualenvs.push(path);
      // A repository holds other commits, and a worktree's .git file leads to the user's own.
      return basename(path) === '.git' || withheld(join(from, path));
    },
    mayNameRoot: (path) => virtualenvs.some((virtualenv) => isWithin(path, virtualenv)),
  });
  const project = realpathSync(specDir);
  const leadsHome = (link: string): boolean => {
    const target = existsSync(link) ? realpathSync(link) : link;
    return withheld(target) || [project, from].some((own) => isWithin(target, own) || isWithin(own, target));
  };
  await copyItems(
    items.filter(({ link = '' }) => !(isAbsolute(link) && leadsHome(link))),
    from,
    to,
  );
}
