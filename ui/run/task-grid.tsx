import type { CSSProperties, ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { figure } from '../../src/core/text.ts';
import type { RowFilter } from '../../src/present/view/rows.ts';
import { type MarkName, markLetters, type TaskRow } from '../../src/present/view/task-grid.ts';
import { Legend, Mark, markLabels } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Panel, Scroll } from '../parts/panel.tsx';
import type { Subject } from './subject.ts';

const groups = [
  ['failing', 'Broken', 'never passed'],
  ['flaky', 'Flaky', 'passed only sometimes'],
  ['ungraded', 'Not graded', 'no graded trial yet'],
  ['steady', 'Steady', 'always passed'],
] as const;

const names = Object.keys(markLetters) as MarkName[];
/** With more trials than this in a cell, marks give way to counts. */
const MOST_MARKS = 40;
/** About how many marks are drawn before the reader asks for more. */
const FIRST_MARKS = 1200;

const labelsIn = ({ running }: Subject): typeof markLabels =>
  running ? { ...markLabels, unrun: 'still to come' } : markLabels;

export function TaskGrid(subject: Subject): ReactNode {
  const { grid } = subject.plots;
  if (grid.length === 0) return null;
  const scope = subject.agent.cells.some(({ condition }) => condition !== 'plain')
    ? ', not counting conditions'
    : '';
  const present = names.filter((name) =>
    grid.some(({ marks }) => marks.join('').includes(markLetters[name])),
  );
  return (
    <Panel title="Tasks" controls={<Legend names={present} labels={labelsIn(subject)} />}>
      <div className={subject.agent.cells.length > 1 ? 'task-groups' : 'task-groups one-cell'}>
        {groups.map(([group, title, meaning]) => {
          const rows = grid.filter((row) => row.group === group);
          return (
            rows.length > 0 && (
              <div key={group} className={`task-group ${group}`}>
                <h3>
                  {title} <span className="dim">{`${figure(rows.length)} · ${meaning}${scope}`}</span>
                </h3>
                <Rows title={title} rows={rows} subject={subject} />
              </div>
            )
          );
        })}
      </div>
    </Panel>
  );
}

function Rows({
  title,
  rows: all,
  subject,
}: {
  title: string;
  rows: TaskRow[];
  subject: Subject;
}): ReactNode {
  const { agent, behind, link, trials } = subject;
  const cells = agent.cells.map(cellName);
  const across = cells.length * Math.min(MOST_MARKS, all[0]?.marks[0]?.length ?? 1);
  const compact =
    cells.length === 1 &&
    subject.plots.grid.every(({ id, marks }) => id.length <= 4 && marks.join('').length <= 5);
  // Each group is a table of its own, and their columns should line up.
  const longest = subject.plots.grid.reduce((most, { id }) => Math.max(most, id.length), 0);
  const width = cells.length > 1 ? `clamp(90px, ${longest}ch, min(260px, 35vw))` : undefined;
  const [rows, more] = useFirst(all, Math.max(5, Math.min(30, Math.floor(FIRST_MARKS / across))), title);
  return (
    <>
      <Scroll label={`${title} tasks`}>
        <table className={compact ? 'tasks compact' : 'tasks'}>
          <thead className={cells.length > 1 ? undefined : 'unseen'}>
            <tr>
              <th scope="col">Task</th>
              <th scope="col" className="number">
                Passed
              </th>
              {cells.map((cell) => (
                <th key={cell} scope="col">
                  {cell}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ id: task, passed, graded, marks, renumbered }) => (
              <tr key={task}>
                <th scope="row">
                  <a
                    {...(graded > 0 ? link(behind.task({ id: task, graded })) : { href: trials({ task }) })}
                    style={{ '--name': width } as CSSProperties}
                  >
                    {task}
                  </a>
                </th>
                <td className="number dim">{`${figure(passed)}/${figure(graded)}`}</td>
                {cells.map((cell, i) => (
                  <td key={cell} data-label={cells.length > 1 && marks[i] ? cell : undefined}>
                    <Marks
                      letters={marks[i] ?? ''}
                      renumbered={renumbered}
                      labels={labelsIn(subject)}
                      link={(filter) => trials({ task, cell, ...filter })}
                    />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
      {more}
    </>
  );
}

/** These are left out of the tab order, where there would be thousands. A task's own link lists the same trials. */
function Marks({
  letters,
  renumbered,
  labels,
  link,
}: {
  letters: string;
  renumbered?: boolean;
  labels: typeof markLabels;
  link: (filter: RowFilter) => string;
}): ReactNode {
  if (letters.length > MOST_MARKS)
    return names.map((name) => {
      const times = letters.split(markLetters[name]).length - 1;
      const href = name === 'unrun' ? undefined : link({ mark: name });
      return (
        times > 0 && (
          <a key={name} className="tally" href={href} tabIndex={-1}>
            <Mark name={name} /> {figure(times)}
          </a>
        )
      );
    });
  const marks = [...letters].map((letter, i) => {
    const name = names.find((each) => markLetters[each] === letter) ?? 'unrun';
    const label = `Trial ${i + 1}: ${labels[name]}`;
    return name === 'unrun' ? (
      <span key={label} role="img" title={label} aria-label={label}>
        <Mark name={name} quiet />
      </span>
    ) : (
      <a
        key={label}
        href={link(renumbered ? { mark: name } : { repeat: `${i + 1}` })}
        tabIndex={-1}
        title={label}
        aria-label={label}
      >
        <Mark name={name} quiet />
      </a>
    );
  });
  return <span className="marks">{marks}</span>;
}
