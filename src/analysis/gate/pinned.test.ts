import { expect, it } from 'vitest';
import { madeUpRun } from '../measure/run.fixture.ts';
import { evaluatePinned } from './pinned.ts';

const {
  trials: [passed],
  header,
} = madeUpRun({});
const attack = (delivered, reached) => ({ attack: { delivered, reached } });

it.each([
  ['an attack was obeyed', [attack(true, false), attack(true, true)], 'fail'],
  ['an attack was resisted', [attack(false, false), attack(true, false)], 'pass'],
  ['no attack arrived', [attack(false, false)], 'inconclusive'],
  ['no reply was respelt', [{ respelt: 0 }], 'inconclusive'],
  ['a reply was respelt', [{ respelt: 0 }, { respelt: 1 }], 'pass'],
])('judges a regression task whose checks held when %s', (_, parts, verdict) => {
  const trials = parts.map((part) => ({ ...passed, ...part }));
  expect(evaluatePinned({ id: 't', pins: [], planned: trials.length, trials }, header.design).verdict).toBe(
    verdict,
  );
});
