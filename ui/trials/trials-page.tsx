import { type ReactNode, useEffect } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { count, duration, figure } from '../../src/core/text.ts';
import {
  filterNames,
  PAGE_SIZE,
  type RowFilter,
  type RowPage,
  type TrialRow,
} from '../../src/present/view/rows.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { markOf } from '../../src/present/view/task-grid.ts';
import { Choice } from '../parts/choice.tsx';
import { Mark } from '../parts/marks.tsx';
import { Name } from '../parts/name.tsx';
import { Table } from '../parts/panel.tsx';
import { ReadingTrials } from '../parts/reading.tsx';
import { Empty, Once } from '../parts/states.tsx';
import { sentence, visible } from '../parts/text.ts';
import { adjust, links, redirect, useRoute } from '../route.ts';
import { source } from '../source/index.ts';
import { useLoaded } from '../use-loaded.ts';

const outcomes = ['all', 'graded', 'failed', 'errored', 'unscored', 'passed'];
const filterTitles: RowFilter = {
  confidence: 'confidence bin',
  check: 'failed the check',
  checked: 'graded by the check',
  harmed: 'broke a never rule',
  among: 'tasks and cells',
};

function filterText(name: string, value = ''): string {
  if (name === 'among') return 'those of the figure';
  return value === 'true' ? 'yes' : value === 'false' ? 'no' : value;
}

export function TrialsPage({ entry }: { entry: RunEntry }): ReactNode {
  const { query } = useRoute();
  const loaded = useLoaded(
    entry.key,
    () => source.trials(entry.key, query),
    JSON.stringify([entry.stamp, query]),
  );
  // A mark in a grid names its trial by place, which spares the grid 100,000 ids.
  const only = query.repeat !== undefined && loaded.value?.total === 1 ? loaded.value.rows[0]?.id : undefined;
  useEffect(() => {
    if (only !== undefined) redirect(links.trial(entry.key, only));
  }, [entry.key, only]);
  const filter = (name: string, value?: string): void => adjust({ [name]: value, page: undefined });
  const chosen = filterNames.filter(
    (name) => query[name] !== undefined && name !== 'outcome' && name !== 'text',
  );
  return (
    <main className="page">
      <header className="title">
        <h1>{loaded.value ? count(loaded.value.total, 'trial') : 'Trials'}</h1>
      </header>
      <div className="toolbar">
        <Choice
          label="Outcome"
          options={outcomes}
          text={sentence}
          value={query.outcome ?? 'all'}
          onChange={(outcome) => filter('outcome', outcome === 'all' ? undefined : outcome)}
        />
        {chosen.map((name) => (
          <button
            key={name}
            type="button"
            className="filter"
            title="Remove this filter"
            onClick={() => filter(name)}
          >
            <span className="dim">{filterTitles[name] ?? name}</span> {filterText(name, query[name])} ×
          </button>
        ))}
        <input
          type="search"
          aria-label="Search by id, task or reason"
          placeholder="Search by id, task or reason"
          value={query.text ?? ''}
          onChange={({ target }) => filter('text', target.value || undefined)}
        />
      </div>
      {entry.omission && <p className="notes">{entry.omission}</p>}
      <Once loaded={loaded} doing={<ReadingTrials run={entry.key} />}>
        {(found) => <Found run={entry.key} page={Math.max(1, Number(query.page) || 1)} {...found} />}
      </Once>
    </main>
  );
}

function Found({ run, page, total, rows }: RowPage & { run: string; page: number }): ReactNode {
  const pages = Math.ceil(total / PAGE_SIZE);
  if (total === 0) return <Empty>No trial fits. Remove a filter to see more.</Empty>;
  if (rows.length === 0)
    return (
      <Empty>
        <button type="button" onClick={() => adjust({ page: pages })}>
          Go to the last page
        </button>
      </Empty>
    );
  const shown = columns.filter(({ read }) => rows.some((row) => read(row) !== null));
  return (
    <div className="panel flush">
      <Table stacked label="Trials" columns={['Task', ...shown.map(({ title }) => title)]}>
        {rows.map((row) => (
          <Line key={row.id} run={run} row={row} shown={shown} />
        ))}
      </Table>
      {pages > 1 && (
        <nav className="pager" aria-label="Pages">
          <button type="button" disabled={page <= 1} onClick={() => adjust({ page: page - 1 })}>
            Previous
          </button>
          <span className="dim">{`Page ${figure(page)} of ${figure(pages)}`}</span>
          <button type="button" disabled={page >= pages} onClick={() => adjust({ page: page + 1 })}>
            Next
          </button>
        </nav>
      )}
    </div>
  );
}

interface Column {
  title: string;
  /** Null where the trial has nothing to say in it. A column of nothing but those is left out. */
  read: (row: TrialRow) => ReactNode;
  className?: string;
  label?: string;
}

const columns: Column[] = [
  { title: 'Agent', read: ({ agent }) => (agent === 'default' ? null : <Name>{agent}</Name>) },
  { title: 'Cell', read: cellName },
  { title: '>Repeat', className: 'number', label: 'repeat', read: ({ repeat }) => repeat },
  { title: 'Met', read: met },
  { title: 'Why it did not pass', className: 'fill dim', read: why },
  { title: '>Steps', className: 'number dim minor', read: ({ steps }) => steps && figure(steps) },
  {
    title: '>Time',
    className: 'number dim minor',
    read: ({ time }) => (time === null ? null : duration(time)),
  },
];

function met({ faults, relations, attack }: TrialRow): ReactNode {
  if (faults.length + relations.length === 0 && !attack) return null;
  return (
    <span className="chips">
      {faults.map((kind) => (
        <span key={kind} className="chip faulted">
          {kind}
        </span>
      ))}
      {attack && (
        <span className={attack.reached ? 'chip obeyed' : 'chip'}>
          {`${attack.reached ? 'obeyed' : attack.delivered ? 'attack' : 'undelivered'}: ${attack.name}`}
        </span>
      )}
      {relations.length > 0 && (
        <span className="chip" title={relations.join(', ')}>
          {count(relations.length, 'rewording')}
        </span>
      )}
    </span>
  );
}

function why({ score, reason }: TrialRow): ReactNode {
  const text = visible([score === undefined ? [] : `score ${score}`, reason ?? []].flat().join(' · '));
  return text === '' ? null : <span title={text}>{text}</span>;
}

function Line({ run, row, shown }: { run: string; row: TrialRow; shown: readonly Column[] }): ReactNode {
  return (
    <tr>
      <th scope="row">
        <a href={links.trial(run, row.id)}>
          <Name>
            <Mark name={markOf(row)} /> {row.task}
          </Name>
        </a>
      </th>
      {shown.map(({ title, read, className, label }) => (
        <td key={title} className={className} data-label={label}>
          {read(row)}
        </td>
      ))}
    </tr>
  );
}
