import { spawnSync } from 'node:child_process';

/** Whether programs can be confined on this machine. `reason` is a clause, and `remedy` a sentence. */
export type SandboxProbe =
  { usable: true; version: string } | { usable: false; reason: string; remedy: string };

export async function probeSandbox(): Promise<SandboxProbe> {
  const { status } = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']);
  if (status === 0)
    return { usable: true, version: spawnSync('bwrap', ['--version']).stdout.toString().trim() };
  return {
    usable: false,
    reason: 'bubblewrap is missing or cannot run',
    remedy: 'Install it: sudo apt install bubblewrap.',
  };
}
