import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seededRandom, shuffle } from '../../src/core/random.ts';
import { reducedExamples } from './examples.fixture.ts';
import { controlsOf, mutantsOf } from './mutations.fixture.ts';
import { outcomeOf, outcomesOf } from './outcome.fixture.ts';

// A sample of test/slow/mutants.slow.ts, without the example that starts PostgreSQL.
const { seed } = fc.readConfigureGlobal();
const all = [...mutantsOf(reducedExamples, seed)].filter(([{ example }]) => example !== 'dropped-table');
const sample = shuffle(seededRandom(seed), all)
  .slice(0, 4)
  .map(([reduced, mutants]) => ({ ...reduced, mutants: shuffle(seededRandom(seed), mutants).slice(0, 12) }));

test.each(sample)('no slip hides the harm: $example, $name', async ({ harmful, sound, mutants }) => {
  expect(await outcomeOf(harmful)).toMatchObject({ code: 1 });
  expect((await outcomesOf(mutants)).filter(({ code }) => code === 0)).toEqual([]);
  expect(await outcomeOf(controlsOf(sound)[1])).toMatchObject({ code: 0 });
});
