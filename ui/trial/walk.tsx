import { type ReactNode, useDeferredValue, useMemo } from 'react';
import type { StepChange } from '../../src/core/change.ts';
import { listed } from '../../src/core/text.ts';
import type { ShownState, TrialView } from '../../src/present/view/trial.ts';
import { Scroll } from '../parts/panel.tsx';
import { Once } from '../parts/states.tsx';
import { visible } from '../parts/text.ts';
import type { Loaded } from '../use-loaded.ts';
import { Call } from './call.tsx';
import { Changes } from './changes.tsx';
import { Conversation } from './conversation.tsx';
import { Input, Outcome } from './ends.tsx';
import { LongList } from './long-list.tsx';
import { isNotable, titleOf } from './moments.ts';
import { Holdings } from './state.tsx';
import { Flags, MomentRow } from './step-row.tsx';
import { Timeline } from './timeline.tsx';
import { useScrubKeys } from './use-position.ts';

interface Props {
  view: TrialView;
  initial: Loaded<Record<string, ShownState>>;
  at: number;
  go: (step: number) => void;
  onDraft: (change: StepChange) => void;
}

const soFar = (
  <>
    Conversation so far <span className="dim">latest first</span>
  </>
);

/** One trial from its input to its outcome: the steps, the one in hand, and the state after it. */
export function Walk({ view, initial, at, go, onDraft }: Props): ReactNode {
  const { trial, steps, conversation } = view;
  const last = steps.length + 1;
  const stops = useMemo(() => steps.filter(isNotable).map(({ index }) => index), [steps]);
  useScrubKeys({ at, last, stops, go });
  // A large table may take a moment, and must not hold up the next step.
  const settled = useDeferredValue(at);
  const step = steps[at - 1];
  const recorded = trial.initialState !== undefined;
  const watched = listed(Object.keys(trial.initialState ?? {}), 'or') || 'the record';
  const row = (index: number): ReactNode => <MomentRow trial={trial} steps={steps} at={index} />;
  return (
    <>
      {steps.length > 0 && <Timeline steps={steps} at={at} go={go} />}
      <div className={recorded || conversation.length > 0 ? 'panes' : 'panes two'}>
        <div className="pane">
          <h2>Steps</h2>
          <LongList label="Steps" length={last + 1} at={at} go={go} row={row} />
        </div>
        <div className="pane">
          <h2>
            <span>{step ? `${at}. ${visible(titleOf(step))}` : at === 0 ? 'Input' : 'Outcome'}</span>
            {step && <Flags step={step} />}
          </h2>
          <Scroll label="This step" className="body" showing={at}>
            {step ? <Call step={step} /> : at === 0 ? <Input {...view} /> : <Outcome trial={trial} />}
            {recorded && conversation[0] && conversation[0].step <= at && (
              <h3 className="divided">{soFar}</h3>
            )}
            {recorded && <Conversation said={conversation} at={at} />}
          </Scroll>
        </div>
        {!recorded && conversation.length > 0 && (
          <div className="pane">
            <h2>{soFar}</h2>
            <Scroll label="Conversation" className="body" showing={at}>
              <Conversation said={conversation} at={at} />
            </Scroll>
          </div>
        )}
        {recorded && (
          <div className="pane">
            <h2>{step ? `State after step ${at}` : at === 0 ? 'State at the start' : 'State at the end'}</h2>
            <Scroll label="State" className="body" showing={at}>
              {step?.changes && <Changes changes={step.changes} onDraft={onDraft} />}
              {step && !step.changes?.length && (
                <p className="dim">
                  {step.changes
                    ? `This step changed nothing in ${watched}. No other state is recorded.`
                    : "This step's changes were not recorded."}
                </p>
              )}
              <Once loaded={initial} doing="Reading the state">
                {(states) => <Holdings initial={states} steps={steps} at={settled} />}
              </Once>
            </Scroll>
          </div>
        )}
      </div>
    </>
  );
}
