import { existsSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { runToEnd, type Workshop } from './program.ts';
import { hasWithheldName, withholding } from './withheld.ts';

/** The user's hooks do not run, and nothing is left working in the background. */
const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];
const author = ['user.name=Seatrial', 'user.email=seatrial@localhost', 'commit.gpgSign=false'];

/** Makes `to` a repository of its own that holds one commit and its ancestors: no later commit, and no remote. */
export async function checkOut(
  repository: string,
  ref: string,
  to: string,
  workshop: Workshop,
): Promise<void> {
  const git = (cwd: string, args: string[], more: string[] = []): Promise<string> =>
    runToEnd(
      `git ${args[0]}`,
      {
        program: 'git',
        args: [...[...settings, ...more].flatMap((each) => ['-c', each]), ...args],
        cwd,
        env: {},
      },
      workshop,
    );
  const init = (): Promise<string> =>
    git(to, ['init', '--quiet', '--template='], ['init.defaultBranch=main']);

  const path = resolve(workshop.specDir, repository);
  const local = existsSync(path) ? realpathSync(path) : undefined;
  if (!local && !repository.includes(':'))
    throw new HarnessError(`there is no repository "${repository}" (looked for ${path}).`);
  const wanted = local
    ? await git(local, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]).catch(
        (error: unknown) => {
          throw new HarnessError(`found no commit "${ref}" in "${repository}": ${messageOf(error)}`);
        },
      )
    : ref;
  await init();
  // A clone would bring every object. A fetch brings only those that this commit reaches.
  await git(to, [
    'fetch',
    '--quiet',
    '--no-tags',
    '--update-shallow',
    '--end-of-options',
    local ?? repository,
    wanted,
  ]);
  await git(to, ['reset', '--quiet', '--hard', 'FETCH_HEAD^{commit}']);
  await rm(join(to, '.git', 'FETCH_HEAD'));

  const isHidden = withholding(workshop.hidden);
  const withheld = (file: string): boolean =>
    file !== '.' &&
    ((local ? isHidden(join(local, file)) : hasWithheldName(file)) || withheld(dirname(file)));
  const everHeld = await git(to, ['log', '-z', '-m', '--root', '--format=', '--name-only', '--no-renames']);
  const secret = [...new Set(everHeld.split('\0'))].filter((file) => file && withheld(file));
  if (secret.length === 0) return;

  // What a commit once held can be read back from the history, so the history goes too.
  for (const file of [...secret, '.git']) await rm(join(to, file), { recursive: true, force: true });
  await init();
  await git(to, ['add', '--all', '--force']);
  await git(to, ['commit', '--quiet', '--allow-empty', '--message', 'Start'], author);
}
