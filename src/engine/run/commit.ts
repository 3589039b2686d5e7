import { spawnSync } from 'node:child_process';
import type { Commit } from '../../core/run.ts';

const TIMEOUT_MS = 5000;

/** The commit of the repository that holds `dir`. Where git cannot say, as in a bare container, CI's variables may. */
export function commitAt(dir: string, redact: (text: string) => string): Commit | undefined {
  const git = (...args: string[]): string | null => {
    const options = { cwd: dir, encoding: 'utf8', timeout: TIMEOUT_MS } as const;
    const { status, stdout } = spawnSync('git', ['--no-optional-locks', ...args], options);
    return status === 0 ? stdout.trim() : null;
  };
  const { env } = process;
  const [head, subject] = git('log', '-1', '--no-show-signature', '--format=%H%n%s')?.split('\n') ?? [];
  const sha = head || env.GITHUB_SHA || env.CI_COMMIT_SHA;
  if (!sha) return undefined;
  // CI often checks out a commit, and no branch.
  const branch =
    (head && git('branch', '--show-current')) ||
    env.GITHUB_HEAD_REF ||
    env.GITHUB_REF_NAME ||
    env.CI_COMMIT_REF_NAME;
  return {
    sha,
    subject: subject ? redact(subject) : null,
    branch: branch ? redact(branch) : null,
    dirty: Boolean(head && git('status', '--porcelain', '--untracked-files=no')),
  };
}
