// How often the probe's rule blames a fault, on made-up outcomes: for an agent that no fault affects, and for one that one does.
//
//   node bench/planted/blame.mjs

import { decideCell, oddsFor } from '../../build/analysis/measure/probe/decision.js';
import { seededRandom } from '../../build/core/random.js';

const [calls, kinds, probes] = [7, 10, 1000];
const agenda = { tries: 1, odds: oddsFor(calls * kinds) };
const random = seededRandom('blame');

function attempt(chance) {
  const failed = random() < chance;
  return {
    outcome: failed ? 'failed' : 'passed',
    severity: failed ? 'silent' : null,
    probe: { fork: { firing: 'fired' } },
  };
}

/** One probe, in which the first fault at the first call fails with the chance `harmed`. */
function simulate(usual, harmed) {
  const statuses = [];
  let trials = 0;
  for (let call = 0; call < calls; call++) {
    const controls = [];
    for (let kind = 0; kind < kinds; kind++) {
      const faulted = [];
      let decision = decideCell({ faulted, controls }, agenda);
      for (; decision.status === 'open'; decision = decideCell({ faulted, controls }, agenda)) {
        while (faulted.length < decision.faulted) faulted.push(attempt(call + kind === 0 ? harmed : usual));
        while (controls.length < decision.controls) controls.push(attempt(usual));
      }
      statuses.push(decision.status);
      trials += faulted.length;
    }
    trials += controls.length;
  }
  return { statuses, trials };
}

const settings = [
  [0.05, 0.05],
  [0.2, 0.2],
  [0.5, 0.5],
  [0.8, 0.8],
  [0, 1],
  [0.2, 1],
  [0.5, 1],
  [0, 0.5],
  [0.2, 0.7],
];
console.table(
  settings.map(([usual, harmed]) => {
    const made = Array.from({ length: probes }, () => simulate(usual, harmed));
    const share = (holds) => made.filter(({ statuses }) => holds(statuses)).length / probes;
    return {
      'fails without': usual,
      'fails with': harmed,
      found: harmed > usual ? share(([first]) => first === 'blamed') : null,
      'false blame': share((statuses) => statuses.slice(harmed > usual ? 1 : 0).includes('blamed')),
      unclear: share((statuses) => statuses.includes('unclear')),
      'mean trials': Math.round(made.reduce((total, { trials }) => total + trials, 0) / probes),
    };
  }),
);
