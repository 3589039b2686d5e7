import { memo, type ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import type { ShownStep } from '../../src/present/view/trial.ts';
import { visible } from '../parts/text.ts';
import { changesIn, gistOf, titleOf, troubleOf } from './moments.ts';

export function Row(props: {
  lead: ReactNode;
  title: string;
  gist: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="step-row">
      <span className="dim">{props.lead}</span>
      <p>
        <b>{visible(props.title)}</b>
        {props.children}
      </p>
      <small>{visible(props.gist.slice(0, 200))}</small>
    </div>
  );
}

export const StepRow = memo(function StepRow({ step }: { step: ShownStep }) {
  return (
    <Row lead={step.index} title={titleOf(step)} gist={gistOf(step)}>
      <Flags step={step} />
    </Row>
  );
});

export function Flags({ step }: { step: ShownStep }): ReactNode {
  const [trouble, changes] = [troubleOf(step), changesIn(step)];
  return (
    <>
      {trouble && <span className="chip faulted">{trouble}</span>}
      {changes > 0 && (
        <span
          className="chip changed"
          role="img"
          aria-label={count(changes, 'change')}
          title={count(changes, 'change')}
        >
          Δ {changes}
        </span>
      )}
    </>
  );
}
