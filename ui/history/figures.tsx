import type { ReactNode } from 'react';
import type { FigureHistory } from '../../src/analysis/history/figures.ts';
import { roundUp } from '../../src/analysis/measure/spread.ts';
import { isWorse } from '../../src/present/data/history.ts';
import {
  historyKey,
  intervalText,
  runText,
  trendText,
  valueText,
} from '../../src/present/document/history.ts';
import { Badge } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel } from '../parts/panel.tsx';
import { type Axis, Plot, type Point, Series, shareAxis } from '../parts/plot.tsx';
import { filterOf, type Timeline } from './timeline.ts';

export function Figures({ timeline, agent }: { timeline: Timeline; agent: string }): ReactNode {
  const own = timeline.history.figures.filter((each) => each.agent === agent);
  const [figures, more] = useFirst(
    own.toSorted((a, b) => Number(isWorse(b)) - Number(isWorse(a))),
    9,
    'figures',
  );
  return (
    <Panel
      title="Figures"
      about={`Each run's value and 95% interval. A dashed line is the gate's bound, and a dotted one a change in what was tested. ${historyKey}`}
    >
      <div className="columns narrow">
        {figures.map((each) => (
          <Chart key={each.name} timeline={timeline} of={each} />
        ))}
      </div>
      {more}
    </Panel>
  );
}

function Chart({ timeline, of }: { timeline: Timeline; of: FigureHistory }): ReactNode {
  const { history } = timeline;
  const y = axisFor(of);
  const points = of.points.flatMap((point, at): Point[] => {
    if (!point) return [];
    const { href, title } = timeline.trials(at, filterOf(of.agent, point.scope), point.trials);
    const interval = intervalText(of, point);
    const label = `${valueText(of, point.value)}${interval && ` (${interval})`} in ${runText(history, at)}. ${title}`;
    const high = Math.min(point.high ?? y.to, y.to);
    return [{ x: at + 1, y: point.value, low: point.low ?? undefined, high, label, href }];
  });
  const [last, at] = [of.points.at(-1), of.points.length - 1];
  const ticks = history.runs.map((_, i) => i + 1);
  return (
    <figure>
      <figcaption>
        <h3>{of.name}</h3>
        {last && (
          <a className="rate" {...timeline.trials(at, filterOf(of.agent, last.scope), last.trials)}>
            <b>{valueText(of, last.value)}</b> <small>{intervalText(of, last)}</small>
          </a>
        )}
        {isWorse(of) ? (
          <Badge mark="failed">{trendText(of)}</Badge>
        ) : (
          <small className="dim">{trendText(of)}</small>
        )}
      </figcaption>
      <Plot height={190} x={{ title: 'run', from: 1, to: ticks.length, ticks }} y={y}>
        {(across, up) => (
          <>
            {of.limits.map((limit) => (
              <line
                key={limit}
                className="guide"
                x1={across(1)}
                x2={across(ticks.length)}
                y1={up(limit)}
                y2={up(limit)}
              />
            ))}
            {history.runs.map(
              ({ location, changes }, i) =>
                changes.length > 0 && (
                  <line
                    key={location}
                    className="guide edit"
                    x1={across(i + 0.5)}
                    x2={across(i + 0.5)}
                    y1={up(0)}
                    y2={up(y.to)}
                  >
                    <title>{changes.join('; ')}</title>
                  </line>
                ),
            )}
            <Series index={0} points={points} x={across} y={up} />
          </>
        )}
      </Plot>
    </figure>
  );
}

const units = { cost: ['US dollars', 1], time: ['seconds', 1000], steps: ['steps', 1] } as const;

function axisFor({ unit, better, points, limits }: FigureHistory): Axis {
  if (unit === 'share') return shareAxis(`${better} is better`);
  const [title, scale] = units[unit];
  const to = roundUp(Math.max(...limits, ...points.map((point) => point?.value ?? 0)) || 1);
  const text = (tick: number): string => `${Number((tick / scale).toPrecision(3))}`;
  return { title, from: 0, to, ticks: [0, to / 2, to], text };
}
