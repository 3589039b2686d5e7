import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import type { CostFrontier } from '../../src/analysis/measure/compare/standings.ts';
import { roundUp } from '../../src/analysis/measure/spread.ts';
import { dollars, figure } from '../../src/core/text.ts';
import type { CellKey } from '../../src/core/trial.ts';
import { Name } from '../parts/name.tsx';
import { Panel, Table } from '../parts/panel.tsx';
import { Plot, type Point, Series, SeriesLegend, shareAxis } from '../parts/plot.tsx';
import { Rate, rateWords } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import type { ListLink } from '../route.ts';

interface Props {
  frontier: CostFrontier | null;
  cell: CellKey;
  link: (contender: string) => ListLink;
}

/** In pixels. */
const DODGE = 11;
/** A mark with less than this up to the next has no room for its note. */
const NOTE_ROOM = 0.06;

export function Frontier({ frontier, cell, link }: Props): ReactNode {
  if (!frontier)
    return (
      <Panel title="Cost frontier">
        <Empty>It needs the cost or the tokens of every side, and a graded trial of every task.</Empty>
      </Panel>
    );
  const { unit, points } = frontier;
  const text = unit === 'usd' ? dollars : (tokens: number): string => figure(Math.round(tokens));
  const labels = [...new Set(points.map(({ label }) => label))];
  const most = Math.max(...points.map(({ cost }) => cost)) || 1;
  const gap = roundUp(most / 5);
  const ticks = Array.from({ length: Math.floor(most / gap) + 2 }, (_, i) => i * gap);
  // Marks that stand side by side share one note.
  const isLastAt = (whose: string, cost: number, value: number): boolean =>
    labels.findLast((each) =>
      points.some((point) => point.label === each && point.cost === cost && point.reliability === value),
    ) === whose;
  const pointsOf = (whose: string): Point[] =>
    points
      .filter(({ label }) => label === whose)
      .map(({ cost, reliability: value, low, high, tries, onFrontier }, i, own) => ({
        x: cost,
        y: value,
        low,
        high,
        note:
          tries > 1 &&
          isLastAt(whose, cost, value) &&
          (own[i + 1]?.reliability ?? Infinity) - value >= NOTE_ROOM
            ? `×${tries}`
            : undefined,
        label: `${whose}, up to ${tries}: ${rateWords({ value, low, high })} for ${text(cost)}${onFrontier ? ', on the frontier' : ''}`,
        href: link(whose).href,
      }));
  const best = points.filter(({ onFrontier }) => onFrontier);
  const about = [
    `At ${cellName(cell)}.`,
    new Set(best.map(({ cost }) => cost)).size > 1
      ? 'The dashed line joins the options that no other beats on both.'
      : 'The table has the options that no other beats on both.',
    points.some(({ tries }) => tries > 1) ? '×3 is computed: try until it passes, three times at most.' : [],
  ]
    .flat()
    .join(' ');
  /** Marks that would hide each other stand side by side. */
  const aside = (whose: string, cost: number): number => {
    const twins = labels.filter((each) =>
      points.some((point) => point.label === each && point.cost === cost),
    );
    return DODGE * (twins.indexOf(whose) - (twins.length - 1) / 2);
  };
  return (
    <Panel title="Cost frontier" about={about}>
      <SeriesLegend names={labels} />
      <Plot
        height={260}
        x={{
          title: `${unit === 'usd' ? 'cost' : 'tokens'} of a task`,
          from: 0,
          to: ticks.at(-1) ?? 1,
          ticks,
          text: (tick) => text(tick).replace(/(\.\d\d+?)0+$/, '$1'),
        }}
        y={shareAxis('Chance that it gets done')}
      >
        {(x, y) => (
          <>
            <polyline
              className="guide"
              points={best.map(({ cost, reliability }) => `${x(cost)},${y(reliability)}`).join(' ')}
            />
            {labels.map((label, i) => (
              <Series
                key={label}
                index={i}
                points={pointsOf(label)}
                x={(cost) => x(cost) + aside(label, cost)}
                y={y}
                joined={false}
              />
            ))}
          </>
        )}
      </Plot>
      <Table
        stacked
        label="On the frontier"
        columns={['On the frontier', '>Tries', unit === 'usd' ? '>Cost' : '>Tokens', '>Gets done']}
      >
        {best.map(({ label, tries, cost, reliability: value, low, high }) => (
          <tr key={`${label} ${tries}`}>
            <th scope="row">
              <a {...link(label)}>
                <Name>{label}</Name>
              </a>
            </th>
            <td className="number" data-label="tries">
              {tries}
            </td>
            <td className="number" data-label={unit === 'usd' ? 'cost' : 'tokens'}>
              {text(cost)}
            </td>
            <td className="number">
              <Rate rate={{ value, low, high }} />
            </td>
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
