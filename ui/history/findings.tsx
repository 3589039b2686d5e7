import { Fragment, type ReactNode } from 'react';
import type { FigureHistory } from '../../src/analysis/history/figures.ts';
import type { Onset, TaskHistory } from '../../src/analysis/history/tasks.ts';
import { isWorse } from '../../src/present/data/history.ts';
import {
  declineText,
  labelOf,
  onsetDoubts,
  runText,
  tallyText,
  valueText,
} from '../../src/present/document/history.ts';
import { Mark } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel } from '../parts/panel.tsx';
import { filterOf, type Timeline } from './timeline.ts';

export function Findings({ timeline }: { timeline: Timeline }): ReactNode {
  const { tasks, figures } = timeline.history;
  const onsets = (isClear: boolean): ReactNode[] =>
    tasks.flatMap(({ onset, ...task }) =>
      onset && (onset.evidence === 'clear') === isClear ? (
        <Began key={`${task.agent} task ${task.task}`} timeline={timeline} of={{ ...task, onset }} />
      ) : (
        []
      ),
    );
  const declines = figures
    .filter(isWorse)
    .map((each) => <Declined key={`${each.agent} ${each.name}`} timeline={timeline} of={each} />);
  const [items, more] = useFirst([...onsets(true), ...declines, ...onsets(false)], 6, 'findings');
  if (items.length === 0) return null;
  return (
    <Panel title="What got worse">
      <ul className="declines">{items}</ul>
      {more}
    </Panel>
  );
}

function Began({ timeline, of }: { timeline: Timeline; of: TaskHistory & { onset: Onset } }): ReactNode {
  const { history } = timeline;
  const { cell, before, after, trial, evidence } = of.onset;
  const passes = (side: Onset['after']): ReactNode => (
    <a
      {...timeline.trials(side.run, { agent: of.agent, task: of.task, cell, outcome: 'graded' }, side.graded)}
    >
      {tallyText(side)}
    </a>
  );
  return (
    <li>
      <Mark name={evidence === 'clear' ? 'failed' : 'errored'} quiet />
      <p>
        <b>{labelOf(history, of)}</b> began to fail in{' '}
        <a href={timeline.run(after.run)}>{runText(history, after.run)}</a>: {passes(before)} passed, then{' '}
        {passes(after)} ({cell}). {onsetDoubts[evidence]}{' '}
        <a href={timeline.trial(after.run, trial)}>Open a failed trial</a>
      </p>
    </li>
  );
}

function Declined({ timeline, of }: { timeline: Timeline; of: FigureHistory }): ReactNode {
  const { history } = timeline;
  const { agent, points, drops } = of;
  const steps =
    drops.length > 0 ? drops : [{ before: points.findIndex(Boolean), run: points.findLastIndex(Boolean) }];
  const valueIn = (at: number): ReactNode => {
    const point = points[at];
    return (
      point && (
        <a {...timeline.trials(at, filterOf(agent, point.scope), point.trials)}>
          {valueText(of, point.value)} in run {at + 1}
        </a>
      )
    );
  };
  return (
    <li>
      <Mark name="failed" quiet />
      <p>
        <b>{labelOf(history, of)}</b> {declineText(history, of)}.
        {steps.map(({ before, run }) => (
          <Fragment key={run}>
            {' '}
            It was {valueIn(before)} and {valueIn(run)}.
          </Fragment>
        ))}
      </p>
    </li>
  );
}
