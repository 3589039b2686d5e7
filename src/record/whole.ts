import { renameSync, rmSync, writeFileSync } from 'node:fs';

/** Whenever the process dies, the file is either whole or absent. */
export function writeWhole(file: string, text: string): void {
  const part = `${file}.part`;
  try {
    writeFileSync(part, text);
  } catch (error) {
    rmSync(part, { force: true });
    throw error;
  }
  renameSync(part, file);
}
