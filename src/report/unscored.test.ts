import { expect, it } from 'vitest';
import { fileWith } from '../importers/results.fixture.ts';
import { gate } from '../run/gate.ts';
import { openRun } from '../run/open.ts';
import { exitCode } from './exit-code.ts';
import { report } from './report.ts';
import { renderReport } from './terminal/run.ts';

it.each([
  ['skipped', /^UNSCORED /],
  ['error', /^BROKEN /],
])('heads a run of an unscored and a %s trial %s, and lets no gate pass', async (outcome, heading) => {
  const run = await openRun(fileWith(`task,outcome\na,\nb,${outcome}\n`));
  const gated = report(run, {
    gate: await gate(run, { spec: { gate: [{ metric: 'pass^1', atLeast: 0.1 }] } }),
  });
  for (const each of [report(run), gated])
    expect(renderReport(each, { colour: false, width: 100 })).toMatch(heading);
  expect(exitCode(gated, { allowInconclusive: true })).toBe(4);
});
