import { type ReactNode, useEffect } from 'react';
import type { RunEntry } from '../src/present/view/runs.ts';
import { ComparePage } from './compare/compare-page.tsx';
import { HistoryPage } from './history/history-page.tsx';
import { Boundary, Problem, Waiting } from './parts/states.tsx';
import { ProbePage } from './probe/probe-page.tsx';
import { links, redirect, useRoute } from './route.ts';
import { RunPage } from './run/run-page.tsx';
import { RunsPage } from './runs/runs-page.tsx';
import { runTitle } from './runs/titles.ts';
import { source } from './source/index.ts';
import { useEntries } from './source/use-entries.ts';
import { ThemeMenu } from './theme.tsx';
import { TrialPage } from './trial/trial-page.tsx';
import { TrialsPage } from './trials/trials-page.tsx';
import { useScrollPosition } from './visits.ts';

type Crumb = [title: string, href: string];

export function App(): ReactNode {
  const { path } = useRoute();
  const { value: entries, error } = useEntries();
  const { crumbs, page } = entries ? viewAt(path, entries) : { crumbs: [], page: null };
  const title = [...crumbs.map(([text]) => text).reverse(), 'Seatrial'].join(' · ');
  const view = path.join('/');
  const home = view === '' && entries && homeOf(entries);
  useEffect(() => {
    if (home) redirect(home);
  }, [home]);
  useEffect(() => {
    document.title = title;
  }, [title]);
  useScrollPosition();
  return (
    <>
      <header className="top">
        <nav aria-label="Where you are">
          <a className="brand" href={links.runs()}>
            <svg viewBox="0 0 20 20" width={20} aria-hidden="true">
              <path d="M2 7q4-5 8 0t8 0M2 14q4-5 8 0t8 0" />
            </svg>
            Seatrial
          </a>
          {crumbs.map(([text, href], i) => (
            <a key={href} href={href} aria-current={i === crumbs.length - 1 ? 'page' : undefined}>
              {text}
            </a>
          ))}
        </nav>
        <ThemeMenu />
      </header>
      {error && <Problem>{error}</Problem>}
      {entries ? <Boundary key={view}>{page}</Boundary> : !error && <Waiting>Finding the runs…</Waiting>}
    </>
  );
}

function homeOf(entries: readonly RunEntry[]): string {
  if (source.opensAtHistory) return links.history();
  const [first, second] = entries.filter(({ parent }) => parent === null);
  return first && !second ? links.run(first.key) : links.runs();
}

function viewAt(
  [view, ...rest]: string[],
  entries: readonly RunEntry[],
): { crumbs: Crumb[]; page: ReactNode } {
  const find = (key: string | null | undefined): RunEntry | undefined =>
    entries.find((entry) => entry.key === key);
  const runs: Crumb = ['Runs', links.runs()];
  if (view === undefined) return { crumbs: [], page: null };
  if (view === 'runs') return { crumbs: [runs], page: <RunsPage entries={entries} /> };
  if (view === 'history')
    return { crumbs: [runs, ['History', links.history()]], page: <HistoryPage entries={entries} /> };

  const named = rest.flatMap((key) => find(key) ?? []);
  if (view === 'compare' && named.length > 0 && named.length === rest.length)
    return { crumbs: [runs, ['Compare', links.compare(rest)]], page: <ComparePage entries={named} /> };

  const [key, part, id] = rest;
  const entry = find(key);
  if (view !== 'run' || !entry) return { crumbs: [runs], page: <NotFound /> };
  const parent = find(entry.parent);
  const run: Crumb[] = parent
    ? [runs, [runTitle(parent), links.run(parent.key)], [entry.purpose ?? entry.name, links.run(entry.key)]]
    : [runs, [runTitle(entry), links.run(entry.key)]];
  if (part === undefined && entry.purpose === 'probe')
    return { crumbs: run, page: <ProbePage entry={entry} /> };
  if (part === undefined && !entry.purpose)
    return { crumbs: run, page: <RunPage entry={entry} entries={entries} /> };
  const trials: Crumb[] = [...run, ['Trials', links.trials(entry.key)]];
  if (id === undefined) return { crumbs: trials, page: <TrialsPage entry={entry} /> };
  return {
    crumbs: [...trials, [id, links.trial(entry.key, id)]],
    page: <TrialPage entry={entry} entries={entries} id={id} />,
  };
}

function NotFound(): ReactNode {
  return (
    <main className="page">
      <h1>There is no such run here</h1>
      <p>
        It may have been moved or deleted. <a href={links.runs()}>See the runs.</a>
      </p>
    </main>
  );
}
