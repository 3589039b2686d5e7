import { type ReactNode, useState } from 'react';
import { cellName } from '../../src/analysis/measure/cells.ts';
import { passedText } from '../../src/present/document/phrases.ts';
import type { Headline, RunEntry } from '../../src/present/view/runs.ts';
import { Copyable } from '../parts/copy.tsx';
import { Badge, StatusBadge } from '../parts/marks.tsx';
import { useFirst } from '../parts/more.tsx';
import { Table } from '../parts/panel.tsx';
import { figureOf, Rate } from '../parts/rate.tsx';
import { Empty } from '../parts/states.tsx';
import { sentence } from '../parts/text.ts';
import { ProbeLine } from '../probe/probe-page.tsx';
import { links } from '../route.ts';
import type { Loaded } from '../use-loaded.ts';
import { dateText } from './dates.ts';
import { Trend } from './trend.tsx';
import { useHeadlines } from './use-headlines.ts';

const columns = [
  'Pick',
  'Run',
  'Verdict',
  'Agent',
  'pass^1, clean',
  'pass^1, hardest',
  'Volume',
  '>Broke a never rule',
];

export function RunsPage({ entries: all }: { entries: readonly RunEntry[] }): ReactNode {
  const [entries, more] = useFirst(
    all.filter(({ parent }) => parent === null),
    30,
  );
  const headlines = useHeadlines(entries.filter(({ purpose }) => purpose === null));
  const [picked, setPicked] = useState<readonly string[]>([]);
  const toggle = (key: string): void =>
    setPicked(picked.includes(key) ? picked.filter((each) => each !== key) : [...picked, key]);
  const oldestFirst = entries
    .map(({ key }) => key)
    .filter((key) => picked.includes(key))
    .reverse();
  return (
    <main className="page">
      <header className="title">
        <h1>Runs</h1>
        {picked.length > 1 ? (
          <a className="button primary" href={links.compare(oldestFirst)}>
            Compare {picked.length} runs
          </a>
        ) : (
          entries.length > 1 && <p className="dim aside">Pick two or more to compare them.</p>
        )}
      </header>
      {entries.length === 0 ? (
        <Empty>
          <p>There is no run here yet. Start one, and it will appear as it goes.</p>
          <Copyable text="seatrial demo" />
        </Empty>
      ) : (
        <>
          <Trend entries={entries} headlines={headlines} />
          <div className="panel flush">
            <Table stacked label="Runs" columns={columns}>
              {entries.map((entry) => (
                <Line
                  key={entry.key}
                  entry={entry}
                  loaded={headlines[entry.key] ?? {}}
                  picked={picked.includes(entry.key)}
                  toggle={toggle}
                />
              ))}
            </Table>
            {more}
          </div>
        </>
      )}
    </main>
  );
}

interface Props {
  entry: RunEntry;
  loaded: Loaded<Headline>;
  picked: boolean;
  toggle: (key: string) => void;
}

function Line({ entry, loaded: { value, error }, picked, toggle }: Props): ReactNode {
  const { key, name, purpose, running } = entry;
  const each = (content: (agent: Headline['agents'][number]) => ReactNode): ReactNode =>
    value?.agents.map((agent) => <div key={agent.name}>{content(agent)}</div>);
  const end = (index: number): ReactNode =>
    each(({ ends: { [index]: cell } }) => (
      <span title={cell && cellName(cell)}>
        <Rate rate={cell?.stress.absent.length === 0 ? cell.passHat[1] : null} />
      </span>
    ));
  return (
    <tr className="run-line">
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
      <th scope="row" className="cut">
        <a href={links.run(key)}>{name}</a>
        <small>{dateText(entry)}</small>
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
          <td data-label="clean">{end(0)}</td>
          <td data-label="hardest">{end(1)}</td>
          <td data-label="volume">
            {each((agent) => (
              <Rate rate={figureOf(agent.volume, agent.volumeInterval)} />
            ))}
          </td>
          <td className="number" data-label="never">
            {each(({ hits }) => hits ?? '–')}
          </td>
        </>
      ) : (
        <td colSpan={6} className="fill dim" title={error}>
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
