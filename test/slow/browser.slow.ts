import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, root } from '../project.fixture.ts';

test('in real Chromium, each fault of a page but slowness beats the naive shopper, and none the sound one', async () => {
  const { dir, run } = project({}, { packages: true });
  cpSync(join(root, 'examples/browser-shop'), dir, { recursive: true });
  // With this seed, the naive shopper meets each kind alone in some trial, and none in another.
  const { trials, steps } = await run(['--lambda', '0.4', '--trials', '5', '--seed', '96', '--no-probe']);
  const kindsIn = (trial) => trial.faults.map(({ kind }) => kind);
  const [naive, sound] = ['naive', 'sound'].map((name) => trials.filter(({ agent }) => agent === name));

  expect(sound.map(({ outcome, reason }) => reason ?? outcome)).toEqual(Array(5).fill('passed'));
  for (const own of [naive, sound])
    expect([...new Set(own.flatMap(kindsIn))].sort()).toEqual([
      'lost-script',
      'overlay',
      'page-error',
      'slow-page',
    ]);
  for (const trial of naive) {
    const unharmed = kindsIn(trial).every((kind) => kind === 'slow-page');
    expect([kindsIn(trial), trial.outcome]).toEqual([kindsIn(trial), unharmed ? 'passed' : 'failed']);
  }

  // The overlay alone took the click, though the page was compressed and its policy forbade inline styles.
  const covered = naive.find((trial) => kindsIn(trial).join() === 'overlay');
  expect(covered.severity).toBe('silent');
  expect(covered.faultCounts.calls).toBe(2);
  const [page] = await steps(covered);
  expect(page.real.headers).toContainEqual(['content-encoding', 'gzip']);
});
