import { memo } from 'react';
import type { ShownStep } from '../../src/present/view/shown-step.ts';
import { percent } from '../parts/rate.tsx';
import { laneOf, titleOf, troubleOf } from './moments.ts';
import type { Span } from './spans.ts';

interface Props {
  steps: readonly ShownStep[];
  spans: readonly Span[];
  /** The lane of changes comes after these. */
  lanes: readonly string[];
}

interface Bar extends Span {
  step: number;
  lane: number;
  look: (typeof looks)[number];
  label: string;
}

/** From the back to the front. */
const looks = ['plain', 'changed', 'faulted'] as const;
const MOST_LABELLED = 60;

function barsOf({ steps, spans, lanes }: Props): Bar[] {
  return steps.flatMap((step, i): Bar[] => {
    const at = { step: step.index, from: 0, to: 0, ...spans[i] };
    const lane = lanes.includes(laneOf(step)) ? lanes.indexOf(laneOf(step)) : lanes.length - 1;
    const call: Bar = { ...at, lane, look: troubleOf(step) ? 'faulted' : 'plain', label: titleOf(step) };
    const label = [...new Set(step.changes?.map(({ target }) => target))].join(', ');
    return step.changes?.length ? [call, { ...at, lane: lanes.length, look: 'changed', label }] : [call];
  });
}

/** A long trial is three shapes, and not an element for each step, which every frame would have to visit. */
export const Bars = memo(function Bars(props: Props) {
  const bars = barsOf(props);
  if (props.steps.length > MOST_LABELLED) {
    const outline = ({ from, to, lane, look }: Bar): string => {
      const height = look === 'faulted' ? 0.8 : 0.36;
      return `M${1000 * from} ${lane + (1 - height) / 2}H${1000 * to}v${height}H${1000 * from}z`;
    };
    const rows = props.lanes.length + Number(bars.some(({ look }) => look === 'changed'));
    return (
      <svg className="bars" viewBox={`0 0 1000 ${rows}`} preserveAspectRatio="none" aria-hidden="true">
        {looks.map((look) => (
          <path
            key={look}
            className={look}
            d={bars.map((bar) => (bar.look === look ? outline(bar) : '')).join('')}
          />
        ))}
      </svg>
    );
  }
  return (
    <div className="bars" aria-hidden="true">
      {bars.map(({ step, from, to, lane, look, label }) => (
        <span
          key={`${step} ${lane}`}
          className={`bar ${look}`}
          style={{ left: percent(from), width: percent(to - from), top: `calc(${lane} * var(--lane))` }}
          title={`${step} ${label}`}
        >
          <b>{step}</b>
          <span>{label}</span>
        </span>
      ))}
    </div>
  );
});
