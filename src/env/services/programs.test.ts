import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { findInstalled, programs, requireProgram } from './programs.ts';

it('takes the newest version that can be run', () => {
  const dir = mkdtempSync(join(tmpdir(), 'programs-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [version, mode] of Object.entries({ 9: 0o755, 15: 0o755, 17: 0o644 })) {
    mkdirSync(join(dir, `db@${version}/bin`), { recursive: true });
    writeFileSync(join(dir, `db@${version}/bin/made-up`), '', { mode });
  }
  expect(findInstalled(['absent', 'made-up'], [`${dir}/db*/bin`])).toBe(join(dir, 'db@15/bin/made-up'));
});

it('says how to install what is missing', () => {
  expect(() => requireProgram({ ...programs.postgres, names: ['made-up'] })).toThrow(
    /not installed.*apt-get install postgresql/s,
  );
});
