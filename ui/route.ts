import { useMemo, useSyncExternalStore } from 'react';
import { count } from '../src/core/text.ts';
import type { Selection } from '../src/present/view/selections.ts';

// Routes live in the fragment, so that they work the same from a server and from a file.

export type Query = Partial<Record<string, string>>;
type Settings = Record<string, string | number | undefined>;

export interface Route {
  path: string[];
  query: Query;
}

function href(path: readonly string[], settings: Settings = {}): string {
  const given = Object.entries(settings).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  const search = new URLSearchParams(given).toString();
  // Unlike encodeURIComponent, this does not throw on half a surrogate pair.
  const parts = path.map((part) => new URLSearchParams([['', part]]).toString().slice(1));
  return `#/${parts.join('/')}${search && `?${search}`}`;
}

export const links = {
  runs: (): string => href(['runs']),
  history: (): string => href(['history']),
  run: (run: string, settings?: Settings): string => href(['run', run], settings),
  trials: (run: string, filter?: Settings): string => href(['run', run, 'trials'], filter),
  trial: (run: string, id: string, settings?: Settings): string => href(['run', run, 'trial', id], settings),
  compare: (runs: readonly string[]): string => href(['compare', ...runs]),
};

export interface ListLink {
  href: string;
  title: string;
}

/** The attributes of a link to the trials behind a figure. */
export function listLink(run: string, { filter, total }: Selection, agent?: string): ListLink {
  return { href: links.trials(run, { agent, ...filter }), title: `Open ${count(total, 'trial')}` };
}

function parse(hash: string): Route {
  const [path = '', search] = hash.replace(/^#\/?/, '').split('?');
  return {
    path: path.split('/').flatMap((part) => new URLSearchParams(`part=${part}`).get('part') || []),
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** Goes elsewhere without adding to the history. */
export function redirect(to: string): void {
  history.replaceState(history.state, '', to);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

/** Changes the settings of the present view. */
export function adjust(settings: Settings): void {
  const { path, query } = parse(location.hash);
  redirect(href(path, { ...query, ...settings }));
}
