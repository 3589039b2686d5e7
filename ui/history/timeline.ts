import type { Scope } from '../../src/analysis/history/subjects.ts';
import type { History } from '../../src/present/data/history.ts';
import { OR, type RowFilter } from '../../src/present/view/rows.ts';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { type ListLink, links, listLink } from '../route.ts';
import { folderOf } from '../runs/titles.ts';

/** A history, and the ways from it to its runs, which go by their places in it. */
export interface Timeline {
  history: History;
  run(at: number): string;
  folder(at: number): string | undefined;
  trial(at: number, id: string): string;
  trials(at: number, filter: RowFilter, total: number): ListLink;
}

export function timelineOf(history: History, entries: readonly RunEntry[]): Timeline {
  const own = history.runs.map((run) => entries.find(({ location }) => location === run.location));
  const keyAt = (at: number): string => own[at]?.key ?? '';
  return {
    history,
    run: (at) => links.run(keyAt(at)),
    folder: (at) => own[at] && folderOf(own[at]),
    trial: (at, id) => links.trial(keyAt(at), id),
    trials: (at, filter, total) => listLink(keyAt(at), { filter, total }, filter.agent),
  };
}

export function filterOf(agent: string, { cells, graded, ...rest }: Scope): RowFilter {
  return { agent, ...rest, cell: cells?.join(OR), outcome: graded ? 'graded' : undefined };
}
