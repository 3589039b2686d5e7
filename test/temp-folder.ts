import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Names a temporary folder that every test file may use, and removes it when the last has run. */
export default function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'seatrial-tests-'));
  project.provide('tempFolder', folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
