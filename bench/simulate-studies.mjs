// Each study repeats one experiment `runs` times, from seeds that depend only on its setting.
import { evaluateGate } from '../build/analysis/gate/evaluate.js';
import { arrange } from '../build/analysis/measure/cells.js';
import { figureChanges } from '../build/analysis/measure/compare/changes.js';
import { passOrFail } from '../build/analysis/measure/credit.js';
import { passHat } from '../build/analysis/measure/pass-k.js';
import { volume } from '../build/analysis/measure/volume.js';
import { fitBatches } from '../build/engine/plan/fit.js';
import { RetiringCells } from '../build/engine/run/retiring-cells.js';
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

/** The trials that `--until-decided` would run of a whole simulated run, chosen by the product's own scheduler. */
function retiring({ header, trials }, baseline, atOnce = 1) {
  const record = { header: { ...header, design: { ...header.design, untilDecided: true } }, trials: [] };
  const earlier = baseline && { record: baseline, changed: new Set(), isSameRun: false };
  const cells = new RetiringCells(
    record,
    () => earlier,
    (_agent, { lambda }) => trials.flatMap((key) => (key.lambda === lambda ? { key } : [])).values(),
  );
  const start = () => Array.from({ length: atOnce }, () => cells.next()?.key ?? []).flat();
  for (let running = start(); running.length > 0; running = start()) {
    record.trials.push(...running);
    for (const trial of running) cells.learn(trial);
  }
  return record;
}

const lambdasFor = (cells) => Array.from({ length: cells }, (_, i) => i / 40);

/**
 * The verdicts of `--until-decided` on a pass^k floor in `cells` cells, and the share of the planned trials used. The
 * true pass^k is `rate` in the last cell, and `others` in the rest.
 */
export function untilDecided(setting, runs) {
  const { tasks, trials, floor, rate, others = rate, unequal, cells = 1, k = 1 } = setting;
  const lambdas = lambdasFor(cells);
  const design = designOf({ tasks, trials, lambdas, gate: [{ metric: `pass^${k}`, atLeast: floor }] });
  const [last, rest] = [rate, others].map((level) =>
    taskRates(tasks, level, unequal).map((each) => each ** (1 / k)),
  );
  const chance = (task, lambda) => (lambda === lambdas.at(-1) ? last : rest)[task];
  return repeated(runs, (run) => {
    const draw = drawsFor({ shared: 0, ...setting }, 'sequential', floor, rate, Number(unequal), cells, run);
    const whole = simulatedRun(design, chance, draw);
    const record = retiring(whole);
    const { verdict } = gateOf(record);
    return {
      failed: verdict === 'fail',
      passed: verdict === 'pass',
      used: record.trials.length / whole.trials.length,
    };
  });
}

/**
 * The same against a baseline, for an agent whose pass^1 has fallen by `drop` in the last cell. `missed` is an early pass
 * where the whole run fails, and `failedWhole` how often that does. With `baselineFloor`, the baseline itself stopped
 * early on that floor.
 */
export function untilDecidedOnBaseline(setting, runs) {
  const { tasks, trials, rate, unequal, cells = 1, k = 1, drop = 0, maxDrop, baselineFloor } = setting;
  const lambdas = lambdasFor(cells);
  const gate = [{ metric: `pass^${k}`, ...(maxDrop ? { maxDrop } : { baseline: true }) }];
  const design = designOf({ tasks, trials, lambdas, gate });
  const [before, after] = [rate, rate - drop].map((level) =>
    taskRates(tasks, level, unequal).map((each) => each ** (1 / k)),
  );
  return repeated(runs, (run) => {
    const draw = drawsFor({ shared: 0, ...setting }, 'retiring', rate, Number(unequal), cells, drop, run);
    const floors = { ...design, gate: [{ metric: 'pass^1', atLeast: baselineFloor ?? 0 }] };
    const full = simulatedRun(floors, (task) => before[task], draw);
    const old = baselineFloor ? retiring(full) : full;
    const whole = simulatedRun(
      design,
      (task, lambda) => (lambda === lambdas.at(-1) ? after : before)[task],
      draw,
    );
    const record = retiring(whole, old, setting.atOnce);
    const [verdict, ofWhole] = [record, whole].map((each) => gateOf(each, old).verdict);
    return {
      failed: verdict === 'fail',
      passed: verdict === 'pass',
      failedWhole: ofWhole === 'fail',
      missed: verdict === 'pass' && ofWhole === 'fail',
      used: record.trials.length / whole.trials.length,
    };
  });
}

/**
 * The verdicts on a pass^1 floor of a run that is fitted to a budget for about half of its plan, when a failed trial costs
 * `failureCost` times as much as a pass. The number of rounds then depends on the outcomes.
 */
export function fittedToBudget(setting, runs) {
  const { tasks, trials, floor, rate, unequal, failureCost } = setting;
  const design = designOf({ tasks, trials, gate: [{ metric: 'pass^1', atLeast: floor }] });
  const rates = taskRates(tasks, rate, unequal);
  const costOf = ({ outcome }) => (outcome === 'passed' ? 1 : failureCost);
  const budget = ((tasks * trials) / 2) * (rate + (1 - rate) * failureCost);
  return repeated(runs, (run) => {
    const draw = drawsFor({ shared: 0, ...setting }, 'budget', rate, Number(unequal), failureCost, run);
    const { header, trials: all } = simulatedRun(design, (task) => rates[task], draw);
    let [done, spent] = [0, 0];
    const fits = () =>
      fitBatches(design, all.slice(0, done), () => spent / done / Math.max(0, budget - spent)).batches
        .length > 0;
    while (done === 0 || fits())
      for (const trial of all.slice(done, done + tasks)) [done, spent] = [done + 1, spent + costOf(trial)];
    const fitted = { ...header, design: { ...design, fittedToBudget: true } };
    const { verdict } = gateOf({ header: fitted, trials: all.slice(0, done) });
    return { failed: verdict === 'fail', passed: verdict === 'pass' };
  });
}

/** How far chance alone may put a share of `runs` experiments from its true value, at so many standard errors. */
export function slack(share, runs, errors) {
  return errors * Math.sqrt((share * (1 - share)) / runs);
}
