import { useEffect, useState } from 'react';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { type Loaded, reasonOf } from '../use-loaded.ts';
import { source } from './index.ts';

const POLL_MS = 1000;

/** The runs, asked for again and again. Each view follows its own run's stamp, and so they are all live. */
export function useEntries(): Loaded<RunEntry[]> {
  const [loaded, setLoaded] = useState<Loaded<RunEntry[]>>({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    async function poll(): Promise<void> {
      const next = await source.runs().then(
        (value) => ({ value, error: undefined }),
        (error) => ({ error: reasonOf(error) }),
      );
      setLoaded((old) =>
        JSON.stringify({ ...old, ...next }) === JSON.stringify(old) ? old : { ...old, ...next },
      );
      if (source.actions) timer = setTimeout(poll, document.hidden ? 5 * POLL_MS : POLL_MS);
    }
    void poll();
    return () => clearTimeout(timer);
  }, []);
  return loaded;
}
