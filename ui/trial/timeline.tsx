import { type PointerEvent, type ReactNode, useMemo } from 'react';
import { duration } from '../../src/core/text.ts';
import type { ShownStep } from '../../src/present/view/shown-step.ts';
import { Choice } from '../parts/choice.tsx';
import { percent } from '../parts/rate.tsx';
import { adjust, useRoute } from '../route.ts';
import { Bars } from './bars.tsx';
import { changesIn, laneOf, titleOf } from './moments.ts';
import { endOf, isTimed, spansOf, stepAt } from './spans.ts';

interface Props {
  steps: readonly ShownStep[];
  /** 0 is the input, and one past the last step is the outcome. */
  at: number;
  go: (step: number) => void;
}

const MOST_LANES = 5;

export function Timeline({ steps, at, go }: Props): ReactNode {
  const timed = isTimed(steps);
  const byTime = useRoute().query.scale === 'time' && timed;
  const spans = useMemo(() => spansOf(steps, byTime), [steps, byTime]);
  const lanes = useMemo(() => lanesOf(steps), [steps]);
  const step = steps[at - 1];
  const place = step ? `Step ${at} of ${steps.length}` : at === 0 ? 'Input' : 'Outcome';
  const { from, to } = spans[at - 1] ?? { from: Math.min(at, 1), to: Math.min(at, 1) };
  const scrub = ({ currentTarget, clientX, pointerId, type, button }: PointerEvent): void => {
    if (type === 'pointerdown' && button === 0) currentTarget.setPointerCapture(pointerId);
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const { left, width } = currentTarget.getBoundingClientRect();
    go(stepAt(spans, (clientX - left) / width));
  };
  return (
    <section className="timeline" aria-label="Timeline">
      <header>
        <button type="button" aria-label="Previous step" onClick={() => go(at - 1)}>
          ‹
        </button>
        <button type="button" aria-label="Next step" onClick={() => go(at + 1)}>
          ›
        </button>
        <b>{place}</b>
        {timed && step && (
          <span className="dim">{`at ${duration(step.startMs ?? 0)} of ${duration(endOf(steps))}`}</span>
        )}
        <span className="keys">
          <kbd>←</kbd> <kbd>→</kbd> step · <kbd>[</kbd> <kbd>]</kbd> fault or change
        </span>
        {timed && (
          <Choice
            label="Scale"
            options={['order', 'time']}
            value={byTime ? 'time' : 'order'}
            text={(scale) => `By ${scale}`}
            onChange={(scale) => adjust({ scale })}
          />
        )}
      </header>
      <div className="lane-names" aria-hidden="true">
        {lanes.map((lane) => (
          <span key={lane}>{lane}</span>
        ))}
        {steps.some(changesIn) && <span>state</span>}
      </div>
      <div
        className="track"
        role="slider"
        tabIndex={0}
        aria-label="Step"
        aria-valuemin={0}
        aria-valuemax={steps.length + 1}
        aria-valuenow={at}
        aria-valuetext={step ? `${place}: ${titleOf(step)}` : place}
        onPointerDown={scrub}
        onPointerMove={scrub}
      >
        <Bars steps={steps} spans={spans} lanes={lanes} />
        <div className="cursor" style={{ left: percent(from), width: percent(to - from) }} />
      </div>
    </section>
  );
}

function lanesOf(steps: readonly ShownStep[]): string[] {
  const lanes = [...new Set(steps.map(laneOf))];
  return lanes.length > MOST_LANES ? [...lanes.slice(0, MOST_LANES - 1), 'others'] : lanes;
}
