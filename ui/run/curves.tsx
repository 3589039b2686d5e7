import type { ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { rateText } from '../../src/analysis/measure/interval.ts';
import { someK } from '../../src/present/document/grid.ts';
import { Menu } from '../parts/choice.tsx';
import { Panel } from '../parts/panel.tsx';
import { Plot, type Point, Series, SeriesLegend, shareAxis, thinned } from '../parts/plot.tsx';
import { rateWords } from '../parts/rate.tsx';
import { adjust, useRoute } from '../route.ts';
import type { Subject } from './subject.ts';

const MOST_POINTS = 24;
/** In pixels: the two series step aside from each other, so that their intervals do not overlap. */
const DODGE = 4;
/** In pixels, for the note at k = 1. Both lines start there, so only its left is clear. */
const LEAD = 54;
/** With less than this between the lines, the notes go outside them. */
const ROOM = 0.21;
/** Where a falling line and a rising one leave room, between the two and outside them. */
const sides = { passHat: ['above', 'belowLeft'], passAt: ['below', 'aboveLeft'] } as const;

export function Curves({ grid: { cells, ends }, ks: all, behind, link }: Subject): ReactNode {
  const { query } = useRoute();
  const cell = cells.find((each) => each.name === query.cell) ?? ends.at(-1) ?? cells[0];
  if (!cell) return null;
  const ks = [...new Set([...thinned(all, MOST_POINTS), ...someK(all, 1)])];
  const points = (field: 'passHat' | 'passAt', name: string): Point[] =>
    ks.flatMap((k): Point | [] => {
      const rate = cell[field][k];
      const { href } = link(behind.cell(cell));
      const [every = 0, some = 0] = [cell.passHat[k]?.value, cell.passAt[k]?.value];
      const [inside, outside] = sides[field];
      return rate
        ? {
            ...rate,
            x: k,
            y: rate.value,
            note:
              ks.length <= 6 && (field === 'passHat' || rateText(some) !== rateText(every))
                ? rateText(rate.value)
                : undefined,
            side: k === 1 ? 'left' : some - every >= ROOM ? inside : outside,
            label: `${name}${k}: ${rateWords(rate)}`,
            href,
          }
        : [];
    });
  const control = cells.length > 1 && (
    <Menu
      label="Cell"
      options={cells}
      value={cell}
      text={cellName}
      onChange={(each) => adjust({ cell: cellName(each) })}
    />
  );
  return (
    <Panel title="More tries" controls={control}>
      <SeriesLegend names={['pass^k: all k pass', 'pass@k: at least one does']} />
      <Plot
        x={{ title: 'k, tries at one task', from: ks[0] ?? 1, to: ks.at(-1) ?? 1, ticks: ks, lead: LEAD }}
        y={shareAxis('Chance, with its 95% interval')}
      >
        {(x, y) => (
          <>
            <Series index={1} points={points('passAt', 'pass@')} x={(k) => x(k) + DODGE} y={y} />
            <Series index={0} points={points('passHat', 'pass^')} x={(k) => x(k) - DODGE} y={y} />
          </>
        )}
      </Plot>
    </Panel>
  );
}
