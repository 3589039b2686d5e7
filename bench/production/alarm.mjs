// The production alarm's false-alarm rate and power, by seeded simulation. It looks after every trace.

import { median } from '../../build/analysis/measure/arithmetic.js';
import { clopperPearson } from '../../build/analysis/measure/interval.js';
import { watchRate } from '../../build/commands/production/alarm.js';
import { seededRandom } from '../../build/core/random.js';

const RUNS = 1000;
const TRACES = 10_000;
const WITHIN = 1000;

function* traffic(random, length, rateAt) {
  for (let trace = 1; trace <= length; trace++) yield random() < rateAt(trace);
}

/** The lower bound from a suite run of this size, or with no size the true rate, which is the hardest case. */
function floorOf(random, rate, trials) {
  if (!trials) return rate;
  return clopperPearson([...traffic(random, trials, () => rate)].filter(Boolean).length / trials, trials).low;
}

/** The usual test, at the same level, repeated after every trace. */
function repeatedTest(passes, floor) {
  let [traces, passed] = [0, 0];
  for (const pass of passes) {
    [traces, passed] = [traces + 1, passed + pass];
    if (traces >= 30 && passed < traces * floor - 1.96 * Math.sqrt(traces * floor * (1 - floor))) return true;
  }
  return false;
}

const runs = (key, simulate) => Array.from({ length: RUNS }, (_, run) => simulate(seededRandom(...key, run)));
const share = (results) => `${((100 * results.filter(Boolean).length) / results.length).toFixed(1)}%`;

const quiet = [0.6, 0.9, 0.99].flatMap((rate) =>
  [0, 200].map((trials) => {
    const raised = (watch) =>
      runs(['quiet', rate, trials], (random) => {
        const floor = floorOf(random, rate, trials);
        return watch(
          traffic(random, TRACES, () => rate),
          floor,
        );
      });
    return {
      rate,
      suite: trials || 'exact',
      alarm: share(raised(watchRate)),
      'repeated z-test': share(raised(repeatedTest)),
    };
  }),
);
console.log(`False alarms in ${TRACES} traces at an unchanged rate, ${RUNS} runs each`);
console.table(quiet);

const drops = [0.8, 0.7, 0.5].flatMap((to) =>
  [200, 1000].flatMap((trials) =>
    [0, 5000].map((after) => {
      const delays = runs(['drop', to, trials, after], (random) => {
        const floor = floorOf(random, 0.9, trials);
        const drop = watchRate(
          traffic(random, after + WITHIN, (trace) => (trace > after ? to : 0.9)),
          floor,
        );
        return drop && drop.raisedAt > after ? drop.raisedAt - after : Number.POSITIVE_INFINITY;
      });
      return {
        to,
        suite: trials,
        after,
        caught: share(delays.map(Number.isFinite)),
        'median traces': median(delays),
      };
    }),
  ),
);
console.log(`A drop from 0.9, caught within ${WITHIN} traces, ${RUNS} runs each`);
console.table(drops);
