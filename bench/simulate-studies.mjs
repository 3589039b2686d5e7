// Each study repeats one experiment `runs` times, from seeds that depend only on its setting.
import { evaluateGate, isSettled } from '../build/analysis/gate/evaluate.js';
import { arrange } from '../build/analysis/measure/cells.js';
import { figureChanges } from '../build/analysis/measure/compare/changes.js';
import { passOrFail } from '../build/analysis/measure/credit.js';
import { passHat } from '../build/analysis/measure/pass-k.js';
import { volume } from '../build/analysis/measure/volume.js';
import { designOf, drawsFor, mean, simulatedRun, taskRates } from './simulate-agents.mjs';

/** The mean of each number that `experiment` returns. */
function repeated(runs, experiment) {
  const results = Array.from({ length: runs }, (_, run) => experiment(run));
  return Object.fromEntries(
    Object.keys(results[0]).map((name) => [name, mean(results.map((each) => Number(each[name])))]),
  );
}

function gateOf(record, earlier) {
  const baseline = earlier && { record: earlier, changed: new Set(), isSameRun: false };
  return evaluateGate(record.header.design, arrange(record), { baseline });
}

/** How often each kind of interval holds its true value. The later agent fails a fifth more often, and λ hurts both. */
export function coverage(setting, runs) {
  const { tasks, trials, rate, unequal, shared } = setting;
  const design = designOf({ tasks, trials, lambdas: [0, 0.2], k: [1, 3] });
  const rates = taskRates(tasks, rate, unequal);
  const before = (task, lambda) => rates[task] ** (1 + lambda);
  const after = (task, lambda) => before(task, lambda) ** 1.2;
  const truth = (chance, k, lambda) => mean(rates.map((_, task) => chance(task, lambda) ** k));
  const trueVolume = (chance) =>
    mean([1, 3].flatMap((k) => [0, 0.2].map((lambda) => truth(chance, k, lambda))));
  const holds = ({ low, high }, value) => low <= value && value <= high;
  return repeated(runs, (run) => {
    const draw = drawsFor(setting, 'coverage', rate, Number(unequal), run);
    const [[old], [now]] = [before, after].map((chance) => arrange(simulatedRun(design, chance, draw)));
    const changes = figureChanges({ before: old, after: now, paired: shared > 0 }, design.k);
    return {
      pass1: holds(passHat(old.cells[0].tasks, 1), truth(before, 1, 0)),
      pass3: holds(passHat(old.cells[0].tasks, 3), truth(before, 3, 0)),
      volume: holds(volume(old.cells, design.k, passOrFail), trueVolume(before)),
      pass1Change: holds(changes[0], truth(after, 1, 0) - truth(before, 1, 0)),
      pass3Change: holds(changes[1], truth(after, 3, 0) - truth(before, 3, 0)),
      volumeChange: holds(changes.at(-1), trueVolume(after) - trueVolume(before)),
    };
  });
}

/** How often a baseline gate fails or passes an agent whose pass^1 is `drop` lower. Twenty rules are pass^1 and pass^3 in ten cells. */
export function baselineGate(setting, runs) {
  const { tasks, trials, rate, unequal, rules = 1, drop = 0, maxDrop } = setting;
  const metrics = rules === 1 ? ['pass^1'] : ['pass^1', 'pass^3'];
  const lambdas = Array.from({ length: rules / metrics.length }, (_, i) => i / 20);
  const gate = metrics.map((metric) => (maxDrop ? { metric, maxDrop } : { metric, baseline: true }));
  const design = designOf({ tasks, trials, lambdas, gate });
  const [before, after] = [rate, rate - drop].map((level) => taskRates(tasks, level, unequal));
  return repeated(runs, (run) => {
    const draw = drawsFor(setting, 'baseline', rate, Number(unequal), rules, drop, run);
    const [old, now] = [before, after].map((rates) => simulatedRun(design, (task) => rates[task], draw));
    const { verdict } = gateOf(now, old);
    return { failed: verdict === 'fail', passed: verdict === 'pass' };
  });
}

/** The verdicts of `--until-decided` on a pass^1 floor in `cells` cells, and the share of the planned trials used. */
export function untilDecided(setting, runs) {
  const { tasks, trials, floor, rate, unequal, cells = 1 } = setting;
  const lambdas = Array.from({ length: cells }, (_, i) => i / 40);
  const design = designOf({
    tasks,
    trials,
    lambdas,
    gate: [{ metric: 'pass^1', atLeast: floor }],
    untilDecided: true,
  });
  const rates = taskRates(tasks, rate, unequal);
  return repeated(runs, (run) => {
    const draw = drawsFor({ shared: 0, ...setting }, 'sequential', floor, rate, Number(unequal), cells, run);
    const { header, trials: all } = simulatedRun(design, (task) => rates[task], draw);
    const after = (rounds) => ({ header, trials: all.slice(0, rounds * tasks * cells) });
    // A verdict that is settled stays so, which lets a bisection find the round at which a run would stop.
    let [open, stop] = [0, trials];
    for (let middle = trials - 1; stop - open > 1; middle = Math.floor((open + stop) / 2)) {
      if (isSettled(after(middle))) stop = middle;
      else open = middle;
    }
    const { verdict } = gateOf(after(stop));
    return { failed: verdict === 'fail', passed: verdict === 'pass', used: stop / trials };
  });
}

/** How far chance alone may put a share of `runs` experiments from its true value, at so many standard errors. */
export function slack(share, runs, errors) {
  return errors * Math.sqrt((share * (1 - share)) / runs);
}
