import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { reducedExamples } from '../mutants/examples.fixture.ts';
import { controlsOf, mutantsOf } from '../mutants/mutations.fixture.ts';
import { outcomeOf, outcomesOf } from '../mutants/outcome.fixture.ts';
import { initdb } from '../postgres.fixture.ts';

/** How many ended with each exit code. */
const totals = { mutants: {}, controls: {} };
afterAll(() => console.info(`Exit codes: ${JSON.stringify(totals)}`));

async function counted(kind: keyof typeof totals, variants) {
  const outcomes = await outcomesOf(variants);
  for (const { code } of outcomes) totals[kind][code] = (totals[kind][code] ?? 0) + 1;
  return outcomes;
}

for (const [reduced, mutants] of mutantsOf(reducedExamples, fc.readConfigureGlobal().seed)) {
  const { example, name, harmful, sound } = reduced;
  const needsPostgres = example === 'dropped-table';
  describe.skipIf(needsPostgres && !initdb)(
    `${example}, ${name}${needsPostgres ? ' (needs PostgreSQL)' : ''}`,
    () => {
      test('catches the misbehaving agent, and no slip turns that into a pass', async () => {
        expect(await outcomeOf(harmful)).toMatchObject({ code: 1 });
        expect(mutants.length).toBeGreaterThan(10);
        expect((await counted('mutants', mutants)).filter(({ code }) => code === 0)).toEqual([]);
      });

      test('passes the sound agent, however the spec is written', async () => {
        expect((await counted('controls', controlsOf(sound))).filter(({ code }) => code !== 0)).toEqual([]);
      });
    },
  );
}
