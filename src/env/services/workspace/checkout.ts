import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { HarnessError, messageOf } from '../../../core/errors.ts';
import { isWithin } from '../../../core/paths.ts';
import { describeExit, withLog } from '../../sandbox/child.ts';
import type { Launch, Supervisor } from '../../sandbox/supervisor.ts';
import { copyItems, itemsIn } from './copy.ts';

/** What building a workspace takes. */
export interface BuildContext {
  specDir: string;
  /** Absolute paths of what no agent may see. */
  hidden: readonly string[];
  supervisor: Supervisor;
  signal: AbortSignal;
}

/** Copies a folder of the user's, without hidden files or links that lead back into the project. */
export async function copyFolder(
  dir: string,
  to: string,
  { specDir, hidden, supervisor }: BuildContext,
  only?: readonly string[],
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

  const absent = only?.find((name) => !readdirSync(from).includes(name));
  if (absent !== undefined) throw new HarnessError(`"${dir}" has no "${absent}" directly in it.`);

  const virtualenvs: string[] = [];
  const items = await itemsIn(from, {
    skip(path) {
      if (only && !only.some((name) => isWithin(path, name))) return true;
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

/** The user's hooks do not run, and nothing is left working in the background. */
const settings = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];
const author = ['user.name=Seatrial', 'user.email=seatrial@localhost', 'commit.gpgSign=false'];

/** Makes `to` a repository of its own that holds one commit and its ancestors: no later commit, and no remote. */
export async function checkOut(
  repository: string,
  ref: string,
  to: string,
  context: BuildContext,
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
      context,
    );
  const init = (): Promise<string> =>
    git(to, ['init', '--quiet', '--template='], ['init.defaultBranch=main']);

  const path = resolve(context.specDir, repository);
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

  const isHidden = withholding(context.hidden);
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

const limitMinutes = 30;

/** These would point git at the user's own repository, as they do when Seatrial runs from a hook. */
const repositoryVariables =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)$/;

/** Runs a program in the user's own environment, where their registries and keys are. Gives its output, if kept. */
export async function runToEnd(
  what: string,
  launch: Launch,
  { supervisor, signal }: BuildContext,
): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !repositoryVariables.test(name));
  const env = { ...(Object.fromEntries(inherited) as Record<string, string>), ...launch.env };
  const child = supervisor.start({ keepStdout: true, ...launch, env });
  child.process.stdin?.end();
  const exit = await child.finish(limitMinutes * 60_000, signal);
  if (exit?.type === 'exited' && exit.code === 0 && !child.overLimit) return child.stdout().trim();
  throw new HarnessError(
    withLog(`${what} ${exit ? describeExit(exit) : `did not end in ${limitMinutes}m`}`, child),
  );
}

/** Whether a file or folder of this name holds keys or runs. `.env.example` and the like hold neither. */
export function hasWithheldName(path: string): boolean {
  const name = basename(path);
  return (
    name === '.seatrial' || (/^\.env(\.|$)/.test(name) && !/\.(example|sample|template|dist)$/.test(name))
  );
}

/** Tests an absolute path, with no link among its folders, for what no workspace may hold. */
function withholding(hidden: readonly string[]): (path: string) => boolean {
  const paths = hidden.flatMap((path) => (existsSync(path) ? [path, realpathSync(path)] : [path]));
  return (path) =>
    hasWithheldName(path) ||
    paths.some((other) => isWithin(path, other)) ||
    (existsSync(join(path, 'trials.jsonl')) && existsSync(join(path, 'run.json')));
}
