import { useEffect, useState } from 'react';
import type { Headline, RunEntry } from '../../src/present/view/runs.ts';
import { source } from '../source/index.ts';
import { type Loaded, reasonOf, versionOf } from '../use-loaded.ts';

/** `running` is as in `useLive`. */
export type Headlines = Record<string, Loaded<Headline> & { version: string; running: boolean }>;

/** One at a time, so that the list fills from the top and a click is never queued behind all of it. */
export function useHeadlines(entries: readonly RunEntry[]): Headlines {
  const [known, setKnown] = useState<Headlines>({});
  const [busy, setBusy] = useState(false);
  const next =
    entries.find(({ key }) => !known[key]) ??
    entries.find((entry) => known[entry.key]?.version !== versionOf(entry));
  useEffect(() => {
    if (busy || !next) return;
    const { key, running } = next;
    const settle = (result: Loaded<Headline>): void => {
      setKnown((old) => ({ ...old, [key]: { ...result, version: versionOf(next), running } }));
      setBusy(false);
    };
    setBusy(true);
    source.headline(key).then(
      (value) => settle({ value }),
      (error) => settle({ error: reasonOf(error) }),
    );
  }, [busy, next]);
  return known;
}
