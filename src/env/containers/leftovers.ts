// A run's scratch folder names the engine that it used, so that its watchdog, or a later run, can remove what it made.

import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { orNothing } from '../../core/paths.ts';

export const runLabel = 'seatrial.run';

const fileName = 'seatrial-engine';

/** The variables by which a client finds its engine. No other is written down, since one may hold a key. */
const findsEngine =
  /^(PATH|HOME|USER|TMPDIR|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|XDG_\w+|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS\w*)|CONTAINERS?_(HOST|CONNECTION|SSHKEY|\w*CONF\w*|MACHINE_PROVIDER))$/;

interface EngineRecord {
  program: string;
  id: string;
  env: NodeJS.ProcessEnv;
}

export function recordEngine(scratch: string, program: string, id: string): void {
  const file = join(scratch, fileName);
  if (existsSync(file)) return;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => findsEngine.test(name)));
  writeFileSync(file, JSON.stringify({ program, id, env } satisfies EngineRecord), { mode: 0o600 });
}

/** Removes the containers, networks and volumes of the run that had this scratch folder. */
export async function removeContainers(scratch: string): Promise<void> {
  const record = orNothing(() => JSON.parse(readFileSync(join(scratch, fileName), 'utf8')) as EngineRecord);
  if (!record) return;
  const run = async (args: string[]): Promise<string> =>
    (await promisify(execFile)(record.program, args, { env: record.env, timeout: 120_000 })).stdout;
  await removeLabelled(`${runLabel}=${record.id}`, run);
}

const kinds = [
  { list: ['ps', '--all'], remove: ['rm', '--force', '--volumes'] },
  { list: ['network', 'ls'], remove: ['network', 'rm'] },
  { list: ['volume', 'ls'], remove: ['volume', 'rm', '--force'] },
];

export async function removeLabelled(label: string, run: (args: string[]) => Promise<string>): Promise<void> {
  const attempt = (args: string[]): Promise<string | undefined> => run(args).catch(() => undefined);
  for (const { list, remove } of kinds) {
    // One may be on its way out already, or be needed by another that is.
    for (let round = 0; round < 5; round++) {
      const ids = (await attempt([...list, '--quiet', '--filter', `label=${label}`]))?.match(/\S+/g);
      if (!ids) break;
      // Podman would first give a container ten seconds to stop.
      if (remove[0] === 'rm') await attempt(['kill', ...ids]);
      if ((await attempt([...remove, ...ids])) !== undefined) break;
    }
  }
}
