import { sum } from '../../measure/arithmetic.ts';
import { type Cell, isAt } from '../../measure/cells.ts';
import type { Interval } from '../../measure/interval.ts';
import { type MetricName, metricsOf } from '../../measure/metrics/index.ts';
import type { Figure } from './figure.ts';
import { leaning } from './stand-ins.ts';

export function metricFigure(name: MetricName): Figure {
  const cleanOnly = /consistency$|^trajectory/i.test(name);
  return {
    span: 'run',
    better: 'higher',
    unit: 'share',
    k: () => (cleanOnly ? 2 : 1),
    reads: (key) => !cleanOnly || isAt(key, 0, 0),
    lacks(agent, design) {
      const result = metricsOf(agent, design)(name);
      return result.value === null ? `there is no ${name}. ${result.needs.replace(/\.$/, '')}` : null;
    },
    read(agent, design, lean, tail) {
      const graded = metricsOf(agent, design, tail)(name);
      if (graded.value === null) return null;
      const missing = Math.max(...agent.cells.map(ungradedShare));
      if (lean === 'graded' || missing === 0) return graded;
      // An outcome does not move every metric, so the missing share is also scored 0 or 1, and the further is taken.
      const regraded = metricsOf(leaning(agent, lean), design, tail)(name);
      const end = (field: keyof Interval): number => {
        const scored = graded[field] * (1 - missing) + (lean === 'best' ? missing : 0);
        return regraded.value === null
          ? scored
          : Math[lean === 'best' ? 'max' : 'min'](scored, regraded[field]);
      };
      return { value: end('value'), low: end('low'), high: end('high') };
    },
  };
}

function ungradedShare({ tasks }: Cell): number {
  return 1 - sum(tasks.map(({ graded }) => graded)) / sum(tasks.map(({ planned }) => planned));
}
