import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const folders = (process.env.PATH ?? '').split(delimiter);

/** The first of these programs that is on PATH. */
export function onPath(...names) {
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export const browserPath = onPath('chromium', 'chromium-browser', 'google-chrome');

export function launch() {
  if (!browserPath) throw new Error('This needs chromium on PATH.');
  return chromium.launch({ executablePath: browserPath, args: ['--disable-gpu', '--disable-quic'] });
}
