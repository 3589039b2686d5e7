import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

const inherited = /^(PATH|LANG|LANGUAGE|LC_\w+|TZ)$/;

/**
 * The environment that every program of ours starts from: the user's path, locale and time zone, and
 * a home and a temporary folder of its own under `dir`. Keys in the user's shell are not in it.
 */
export function privateEnvironment(dir: string): Record<string, string> {
  const folders = { HOME: join(dir, 'home'), TMPDIR: join(dir, 'tmp') };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  const kept = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    inherited.test(name) && value !== undefined ? [[name, value]] : [],
  );
  // In a new home, every `npx` would ask the registry for a newer npm, and that would be put down to the agent.
  return { ...Object.fromEntries(kept), ...folders, npm_config_update_notifier: 'false' };
}
