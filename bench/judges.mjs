// How often the corrected interval holds the true pass rate, under simulated judges of known error.
// Usage: npm run build && node bench/judges.mjs [draws for each setting]

import { clopperPearson } from '../build/analysis/measure/interval.js';
import { calibrationOf } from '../build/analysis/measure/judge-accuracy.js';
import { correctedPass } from '../build/analysis/measure/judge-correction.js';
import { seededRandom } from '../build/core/random.js';

const firstDraws = Number(process.argv[2] ?? 1000);
const grid = {
  truth: [0.02, 0.3, 0.6, 0.9, 0.99],
  // Sensitivity and specificity: a good judge, a lenient one, a harsh one and a poor one.
  judge: [
    [0.98, 0.98],
    [0.95, 0.6],
    [0.7, 0.95],
    [0.75, 0.7],
  ],
  // Trials, and labelled rows of each kind.
  sizes: [
    [20, 10],
    [20, 200],
    [100, 50],
    [400, 20],
    [400, 200],
  ],
  // The share of true failures that another check catches, whatever the judge says.
  caught: [0, 0.5],
};
const settings = Object.entries(grid).reduce(
  (all, [name, values]) => all.flatMap((setting) => values.map((value) => ({ ...setting, [name]: value }))),
  [{}],
);

function simulate(setting, draws) {
  const {
    truth,
    judge: [sensitivity, specificity],
    sizes: [size, rows],
    caught,
  } = setting;
  const random = seededRandom('judges', JSON.stringify(setting), ...(draws > firstDraws ? [draws] : []));
  const verdictOn = (good) => random() < (good ? sensitivity : 1 - specificity);
  const outcomeOf = (passed) => (passed ? 'passed' : 'failed');
  const counts = { given: 0, covered: 0, plain: 0, above: 0 };
  for (let draw = 0; draw < draws; draw++) {
    const labelled = Array.from({ length: 2 * rows }, (_, row) => ({
      label: row < rows,
      verdicts: [verdictOn(row < rows)],
    }));
    const judges = [{ fingerprint: { rubric: 'j' }, calibration: calibrationOf(labelled, 1) }];
    const trials = Array.from({ length: size }, () => {
      const good = random() < truth;
      const [holds, other] = [verdictOn(good), good || random() >= caught];
      const checks = [
        { outcome: outcomeOf(holds), judged: { id: 'j', holds } },
        { outcome: outcomeOf(other) },
      ];
      return { outcome: outcomeOf(holds && other), checks };
    });
    const holdsTruth = ({ low, high }) => low <= truth && truth <= high;
    const passed = trials.filter(({ outcome }) => outcome === 'passed').length;
    counts.plain += holdsTruth(clopperPearson(passed / size, size));
    const result = correctedPass({ trials, tasks: [{ trials, planned: size, graded: size }] }, judges);
    if (typeof result === 'string') continue;
    counts.given++;
    counts.covered += holdsTruth(result);
    counts.above += result.low > truth;
  }
  const { given, covered, plain, above } = counts;
  return {
    ...setting,
    coverage: covered / given,
    uncorrected: plain / draws,
    refused: 1 - given / draws,
    falseGreen: above / draws,
  };
}

// A thousand draws tell coverage only to ±0.014, so a setting near the line is drawn afresh, ten times as often.
const results = settings.map((setting) => {
  const first = simulate(setting, firstDraws);
  return first.coverage < 0.96 ? simulate(setting, 10 * firstDraws) : first;
});
console.log(`${settings.length} settings, at least ${firstDraws} draws each`);
for (const name of ['coverage', 'uncorrected', 'refused', 'falseGreen']) {
  const sorted = results.toSorted((a, b) => a[name] - b[name]);
  const mean = results.reduce((total, result) => total + result[name], 0) / results.length;
  console.log(
    `${name.padEnd(12)} least ${sorted[0][name].toFixed(3)}  mean ${mean.toFixed(3)}  most ${sorted.at(-1)[name].toFixed(3)}`,
  );
}
const short = results.filter(({ coverage }) => coverage < 0.95);
for (const result of short) console.log('Under 95%:', JSON.stringify(result));
process.exitCode = short.length > 0 ? 1 : 0;
