import { chmodSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Folder } from './slot.ts';

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'folders-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

const meddlings = {
  'a file': (home) => writeFileSync(join(home, 'notes'), 'from the last trial'),
  'a file beside it': (home) => writeFileSync(join(home, '../notes'), 'from the last trial'),
  'a file whose name is not UTF-8': (home) => writeFileSync(Buffer.from(`${home}/caf\xe9`, 'latin1'), ''),
  'another mode': (home) => chmodSync(home, 0o500),
  'a removed folder': (home) => rmSync(home, { recursive: true }),
  'a link in place of a folder': (home, elsewhere) => {
    rmSync(home, { recursive: true });
    symlinkSync(elsewhere, home);
  },
};

test.each(Object.keys(meddlings))('%s does not last into the next trial', async (name) => {
  const elsewhere = scratch();
  writeFileSync(join(elsewhere, 'kept'), '');
  const root = new Folder(join(scratch(), 'slot'));
  const home = () => root.child('agent').child('home').path;
  const { mode } = statSync(home());
  // First with times too fresh to be trusted, and then with settled ones.
  for (const waitMs of [0, 50]) {
    await sleep(waitMs);
    root.clear();
    meddlings[name](home(), elsewhere);
    expect(root.clear()).toBe(true);
    expect(statSync(home()).mode).toBe(mode);
    expect(readdirSync(root.path, { recursive: true })).toEqual(['agent', 'agent/home']);
  }
  expect(readdirSync(elsewhere)).toEqual(['kept']);
});

test('an untouched folder is kept', () => {
  const root = new Folder(join(scratch(), 'slot'));
  const trial = root.child('trial');
  root.clear();
  expect(root.child('trial')).toBe(trial);
});
