import { useEffect, useEffectEvent, useRef, useState } from 'react';
import type { RunEntry } from '../src/present/view/runs.ts';

export interface Loaded<Value> {
  value?: Value;
  error?: string;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Loads what `key` names. When only `version` changes, the old value stays up until the new one is there, and one
 * load waits for another, so that a run which grows fast cannot swamp the server.
 */
export function useLoaded<Value>(key: string, load: () => Promise<Value>, version = ''): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key?: string; version?: string }>({});
  const underWay = useRef<string>(undefined);
  const start = useEffectEvent(load);
  useEffect(() => {
    if (underWay.current === key || (state.key === key && state.version === version)) return;
    underWay.current = key;
    const settle = (result: Loaded<Value>): void => {
      if (underWay.current !== key) return;
      underWay.current = undefined;
      setState({ ...result, key, version });
    };
    start().then(
      (value) => settle({ value }),
      (error) => settle({ error: reasonOf(error) }),
    );
  }, [key, version, state]);
  return state.key === key ? state : {};
}

/**
 * Loads something about a run, and follows the run. `running` is whether it was under way when that was asked for, so
 * figures from before its end are never shown as final.
 */
export function useLive<Value>(
  entry: RunEntry,
  load: () => Promise<Value>,
): Loaded<Value> & { running: boolean } {
  const { key, running } = entry;
  const { value, error } = useLoaded(key, async () => ({ found: await load(), running }), versionOf(entry));
  return { value: value?.found, error, running: running || Boolean(value?.running) };
}

export function versionOf({ stamp, running }: RunEntry): string {
  return `${stamp} ${running}`;
}
