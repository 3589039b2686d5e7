import type { CSSProperties, ReactNode } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { commitText } from '../../src/present/document/history.ts';
import { passedText } from '../../src/present/document/phrases.ts';
import { type Headline, hasHistory, type RunEntry } from '../../src/present/view/runs.ts';
import { Copyable } from '../parts/copy.tsx';
import { Badge, StatusBadge } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Name } from '../parts/name.tsx';
import { Table } from '../parts/panel.tsx';
import { figureOf, Rate } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { ProbeLine } from '../probe/probe-page.tsx';
import { adjust, links, useRoute } from '../route.ts';
import type { Loaded } from '../use-loaded.ts';
import { dateText } from './dates.ts';
import { runTitle } from './titles.ts';
import { useHeadlines } from './use-headlines.ts';

type Agent = Headline['agents'][number];

interface Column {
  title: string;
  /** Its title on a phone. */
  label: string;
  read: (agent: Agent) => ReactNode;
  /** If set, the column is shown only where some run has this. */
  needs?: (agent: Agent) => unknown;
}

const rateIn = (cell: Agent['weakest']): ReactNode => (
  <span title={cell && cellName(cell)}>
    <Rate rate={cell?.stress.absent.length === 0 ? cell.passHat[1] : null} />
  </span>
);

const figures: Column[] = [
  { title: 'pass^1, clean', label: 'clean', read: ({ ends }) => rateIn(ends[0]) },
  {
    title: 'pass^1, hardest',
    label: 'hardest',
    read: ({ ends }) => rateIn(ends[1]),
    needs: ({ ends }) => ends[1],
  },
  {
    title: 'pass^1, worst condition',
    label: 'cond.',
    read: ({ weakest }) => (
      <>
        {rateIn(weakest)} <small className="minor">{weakest?.condition}</small>
      </>
    ),
    needs: ({ weakest }) => weakest,
  },
  {
    title: 'Volume',
    label: 'volume',
    read: (agent) => <Rate rate={figureOf(agent.volume, agent.volumeInterval)} />,
    needs: ({ ends }) => ends[1],
  },
  {
    title: 'Attack success',
    label: 'attacks',
    read: (agent) => <Rate rate={agent.attackSuccess} />,
    needs: (agent) => agent.attackSuccess,
  },
  {
    title: '>Never hits',
    label: 'never',
    read: ({ hits, probeHits }) => (probeHits > 0 ? `${hits ?? 0}, probe ${probeHits}` : (hits ?? '–')),
    needs: ({ hits }) => hits !== null,
  },
];

export function RunsPage({ entries: all }: { entries: readonly RunEntry[] }): ReactNode {
  const [entries, more] = useFirst(
    all.filter(({ parent }) => parent === null),
    30,
    'runs',
  );
  const headlines = useHeadlines(entries.filter(({ purpose }) => purpose === null));
  const agents = Object.values(headlines).flatMap(({ value }) => value?.agents ?? []);
  const columns = figures.filter(({ needs }) => !needs || agents.some(needs));
  const picked =
    useRoute()
      .query.pick?.split(',')
      .filter((key) => entries.some((entry) => entry.key === key)) ?? [];
  const toggle = (key: string): void =>
    adjust({
      pick:
        (picked.includes(key) ? picked.filter((each) => each !== key) : [...picked, key]).join() || undefined,
    });
  const oldestFirst = entries
    .map(({ key }) => key)
    .filter((key) => picked.includes(key))
    .reverse();
  return (
    <main className="page">
      <header className="title">
        <h1>Runs</h1>
        <div className="buttons aside">
          {picked.length > 1 ? (
            <a className="button primary" href={links.compare(oldestFirst)}>
              Compare {picked.length} runs
            </a>
          ) : (
            entries.length > 1 && <p className="dim">Pick two or more to compare them.</p>
          )}
          {hasHistory(all) && (
            <a className="button" href={links.history()}>
              History
            </a>
          )}
        </div>
      </header>
      {entries.length === 0 ? (
        <Empty>
          <p>There is no run here yet. Start one, and it will appear as it goes.</p>
          <Copyable text="seatrial demo" />
        </Empty>
      ) : (
        <div className="panel flush">
          <Table
            stacked
            label="Runs"
            columns={['Pick', 'Run', 'Verdict', 'Agent', ...columns.map(({ title }) => title)]}
          >
            {entries.map((entry) => (
              <Line
                key={entry.key}
                entry={entry}
                loaded={headlines[entry.key] ?? {}}
                columns={columns}
                picked={picked.includes(entry.key)}
                toggle={toggle}
              />
            ))}
          </Table>
          {more}
        </div>
      )}
    </main>
  );
}

interface Props {
  entry: RunEntry;
  loaded: Loaded<Headline> & { running?: boolean };
  columns: readonly Column[];
  picked: boolean;
  toggle: (key: string) => void;
}

function Line({ entry, loaded, columns, picked, toggle }: Props): ReactNode {
  const [{ key, purpose }, { value, error }] = [entry, loaded];
  const [name, running] = [runTitle(entry), entry.running || loaded.running];
  const each = (content: Column['read']): ReactNode =>
    value?.agents.map((agent) => <div key={agent.name}>{content(agent)}</div>);
  return (
    <tr
      className={columns.length > 4 ? 'run-line crowded' : 'run-line'}
      style={{ '--figures': columns.length } as CSSProperties}
    >
      <td>
        {value && (
          <input
            type="checkbox"
            aria-label={`Pick ${name}, ${dateText(entry)}`}
            checked={picked}
            onChange={() => toggle(key)}
          />
        )}
      </td>
      <th scope="row">
        <a href={links.run(key)} title={entry.location}>
          <Name>{name}</Name>
        </a>
        <small>{dateText(entry)}</small>
        {entry.commit && (
          <small className="cut" title={entry.commit.subject ?? undefined}>
            {commitText(entry.commit)} {entry.commit.subject}
          </small>
        )}
      </th>
      {value ? (
        <>
          <td>
            {running ? <span className="badge live">Running</span> : <StatusBadge status={value.status} />}
            <small>{passedText(value.trials, running)}</small>
          </td>
          <td className="cut" data-label="agent">
            {each((agent) => agent.name)}
          </td>
          {columns.map(({ title, label, read }) => (
            <td key={title} className={title.startsWith('>') ? 'number' : undefined} data-label={label}>
              {each(read)}
            </td>
          ))}
        </>
      ) : (
        <td colSpan={2 + columns.length} className="fill dim" title={error}>
          {purpose ? (
            purpose === 'probe' ? (
              <ProbeLine entry={entry} />
            ) : (
              <Badge mark="unrun">{sentence(purpose)}</Badge>
            )
          ) : error ? (
            <Badge mark="errored">Unreadable</Badge>
          ) : (
            'Reading…'
          )}{' '}
          {error}
        </td>
      )}
    </tr>
  );
}
