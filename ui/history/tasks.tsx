import { type CSSProperties, type ReactNode, useLayoutEffect, useRef } from 'react';
import type { TaskHistory } from '../../src/analysis/history/tasks.ts';
import { commitText, runText, tallyText } from '../../src/present/document/history.ts';
import { useFirst } from '../parts/more.tsx';
import { Name } from '../parts/name.tsx';
import { Panel, Scroll } from '../parts/panel.tsx';
import type { Timeline } from './timeline.ts';

export function Tasks({ timeline, agent }: { timeline: Timeline; agent: string }): ReactNode {
  const { history } = timeline;
  const [tasks, more] = useFirst(
    history.tasks.filter((each) => each.agent === agent),
    20,
    'tasks',
  );
  const table = useRef<HTMLTableElement>(null);
  // The latest runs are on the right, and matter most.
  useLayoutEffect(() => {
    table.current?.parentElement?.scrollTo({ left: table.current.scrollWidth });
  }, []);
  return (
    <Panel
      title="Tasks"
      about="Trials that passed, in all cells. A frame marks where a task began to fail, and * a run in which it was edited."
    >
      <Scroll label="Tasks by run">
        <table ref={table} className="by-run">
          <thead>
            <tr>
              <th scope="col">Task</th>
              {history.runs.map(({ location, commit }, at) => (
                <th key={location} scope="col">
                  <a href={timeline.run(at)} title={runText(history, at)}>
                    {at + 1}
                    <small>{commitText(commit)}</small>
                  </a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {tasks.map((each) => (
              <tr key={each.task}>
                <th scope="row">
                  <Name>{each.task}</Name>
                </th>
                {history.runs.map(({ location }, at) => (
                  <td key={location}>
                    <Passes timeline={timeline} of={each} at={at} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
      {more}
    </Panel>
  );
}

function Passes({ timeline, of, at }: { timeline: Timeline; of: TaskHistory; at: number }): ReactNode {
  const {
    agent,
    task,
    runs: { [at]: own },
    onset,
  } = of;
  if (!own) return <span className="dim">–</span>;
  return (
    <a
      {...timeline.trials(at, { agent, task, outcome: 'graded' }, own.graded)}
      className={onset?.after.run === at ? 'onset' : undefined}
      style={{ '--failed': 1 - own.passed / own.graded } as CSSProperties}
    >
      {tallyText(own)}
      {own.edited && '*'}
    </a>
  );
}
