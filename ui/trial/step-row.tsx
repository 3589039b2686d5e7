import { memo, type ReactNode } from 'react';
import { count } from '../../src/core/text.ts';
import type { ShownStep } from '../../src/present/view/shown-step.ts';
import { markOf } from '../../src/present/view/task-grid.ts';
import type { TrialView } from '../../src/present/view/trial.ts';
import { Mark } from '../parts/marks.tsx';
import { sentence, visible } from '../parts/text.ts';
import { changesIn, gistOf, titleOf, troubleOf } from './moments.ts';

function Row(props: { lead: ReactNode; title: string; gist: string; children?: ReactNode }): ReactNode {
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

const StepRow = memo(function StepRow({ step }: { step: ShownStep }) {
  return (
    <Row lead={step.index} title={titleOf(step)} gist={gistOf(step)}>
      <Flags step={step} />
    </Row>
  );
});

/** A step, or at 0 the input, or past the last step the outcome. */
export function MomentRow({
  trial,
  steps,
  at,
}: Pick<TrialView, 'trial' | 'steps'> & { at: number }): ReactNode {
  const step = steps[at - 1];
  if (step) return <StepRow step={step} />;
  return at === 0 ? (
    <Row lead="" title="Input" gist={trial.input}>
      {trial.perturbations.length > 0 && (
        <span className="chip faulted">{count(trial.perturbations.length, 'rewording')}</span>
      )}
    </Row>
  ) : (
    <Row
      lead={<Mark name={markOf(trial)} quiet />}
      title={sentence(trial.unscored ? 'unscored' : trial.outcome)}
      gist={trial.answer ?? ''}
    />
  );
}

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
