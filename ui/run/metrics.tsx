import type { ReactNode } from 'react';
import { rateText } from '../../src/analysis/measure/interval.ts';
import type { MetricName } from '../../src/analysis/measure/metrics/names.ts';
import { BINS } from '../../src/analysis/measure/metrics/predictability.ts';
import { figure } from '../../src/core/text.ts';
import { metricFamilies } from '../../src/present/document/summary/metrics.ts';
import { Panel } from '../parts/panel.tsx';
import { Plot, type Point, Series, shareAxis } from '../parts/plot.tsx';
import { figureOf, Range, Rate } from '../parts/rate.tsx';

import { sentence } from '../parts/text.ts';
import type { Subject } from './subject.ts';

const order = ['consistency', 'robustness', 'predictability', 'reliability', 'safety'] as const;

export function Metrics({
  agent: { metrics, metricIntervals, metricNeeds },
  plots,
  link,
}: Subject): ReactNode {
  const row = (metric: MetricName, label: string, family: MetricName): ReactNode => {
    const rate = figureOf(metrics[metric], metricIntervals[metric]);
    return (
      <li key={metric} className={metric === family ? 'family' : undefined}>
        <span>{sentence(label)}</span>
        {rate ? (
          <a className="measured" {...link(plots.grounds.metrics[metric])}>
            <span className="unseen">{label}</span>
            <Range rate={rate} />
            <Rate rate={rate} />
          </a>
        ) : (
          <details className="dim">
            <summary>Not measured</summary>
            {metricNeeds[metric]}
          </details>
        )}
      </li>
    );
  };
  return (
    <Panel
      title="The twelve metrics"
      about="From 0 to 1, where higher is better. Their 95% intervals are approximate. Mildness of harm looks only at the trials that broke a never rule: 0 means that each broke one of high harm."
    >
      <div className="metrics">
        {order.map((family) => (
          <ul key={family}>
            {row(family, family, family)}
            {metricFamilies[family].map(([metric, label]) => row(metric, label, family))}
          </ul>
        ))}
      </div>
    </Panel>
  );
}

export function Calibration({ plots, behind, link }: Subject): ReactNode {
  const points = plots.calibration.map(
    ({ bin, confidence, value, passed, graded }): Point => ({
      x: confidence,
      y: value,
      label: `Confidence ${rateText(confidence)}: ${figure(passed)} of ${figure(graded)} passed`,
      note: figure(graded),
      side: 'over',
      href: link(behind.confidence({ bin, graded })).href,
    }),
  );
  return (
    <Panel
      title="Calibration"
      about="Whether the agent knows when it has succeeded. Under the diagonal, it is too sure. Each bar is a tenth of the scale, with its number of trials."
    >
      <Plot x={shareAxis('Stated confidence')} y={shareAxis('Share that passed')} height={420}>
        {(x, y) => (
          <>
            {plots.calibration.map(({ bin, value }) => (
              <rect
                key={bin}
                className="bin"
                x={x(bin / BINS) + 1}
                width={Math.max(0, x(1 / BINS) - x(0) - 2)}
                y={y(value)}
                height={y(0) - y(value)}
              />
            ))}
            <line className="guide" x1={x(0)} y1={y(0)} x2={x(1)} y2={y(1)} />
            <Series index={0} points={points} x={x} y={y} joined={false} />
          </>
        )}
      </Plot>
    </Panel>
  );
}
