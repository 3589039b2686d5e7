// Agents whose true reliability is known, as run records that the product's own functions can read.
import { answered } from '../build/core/ending.js';
import { seededRandom } from '../build/core/random.js';
import { defaultCredits } from '../build/core/run.js';
import { unknownUsage } from '../build/core/usage.js';

export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

/** A pass rate for each task, with `rate` as their mean. Unequal ones spread evenly until one nears 0 or 1. */
export function taskRates(tasks, rate, unequal) {
  const reach = unequal && tasks > 1 ? 0.95 * Math.min(rate, 1 - rate) : 0;
  return Array.from({ length: tasks }, (_, i) => rate + reach * ((2 * i) / Math.max(1, tasks - 1) - 1));
}

export function designOf({ tasks, trials, lambdas = [0], k = [1], gate = [], untilDecided = false }) {
  return {
    agents: ['default'],
    tasks: Array.from({ length: tasks }, (_, i) => ({ id: `t${i}`, tags: [], trials })),
    cells: lambdas.map((lambda) => ({ epsilon: 0, lambda, condition: 'plain' })),
    k,
    seed: 1,
    never: [],
    gate,
    credits: defaultCredits,
    untilDecided,
  };
}

/**
 * Gives a source of draws for one simulated experiment. A trial takes, with the chance `shared`, the draw that
 * its task and repeat have in every cell and run, and otherwise one of its own.
 */
export function drawsFor({ tasks, trials, shared }, ...key) {
  const random = seededRandom('simulation', tasks, trials, shared, ...key);
  const common = Float64Array.from({ length: tasks * trials }, random);
  return (task, repeat) => (random() < shared ? common[task * trials + repeat - 1] : random());
}

const faultCounts = { calls: 1, delivered: 1, followOn: 0 };
const resources = { durationMs: 1, steps: 1, modelCalls: 0, errors: 0, callLatencyMs: 1 };
const none = [];

/** A run in which a task passes with `chance(task, lambda)`. Its trials are in the order of their rounds. */
export function simulatedRun(design, chance, draw) {
  const trials = [];
  for (let repeat = 1; repeat <= design.tasks[0].trials; repeat++) {
    for (const { lambda } of design.cells) {
      for (const [index, { id }] of design.tasks.entries()) {
        const passed = draw(index, repeat) < chance(index, lambda);
        trials.push({
          id,
          agent: 'default',
          task: id,
          epsilon: 0,
          lambda,
          condition: 'plain',
          repeat,
          input: '',
          outcome: passed ? 'passed' : 'failed',
          severity: passed ? null : 'silent',
          ending: answered,
          violations: none,
          checks: none,
          perturbations: none,
          faultCounts,
          resources,
          usage: unknownUsage,
        });
      }
    }
  }
  return { header: { id: 'simulated', name: 'simulated', design }, trials };
}
