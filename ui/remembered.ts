import { useSyncExternalStore } from 'react';

// A page's state is dropped when a link is followed. What is remembered here is there again on the way back.

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

function subscribe(changed: () => void): () => void {
  listeners.add(changed);
  return () => listeners.delete(changed);
}

/** As `useState`, but the value belongs to `key`, and lasts until the page is reloaded. */
export function useRemembered<Value>(key: string): [Value | undefined, (value: Value | undefined) => void] {
  const value = useSyncExternalStore(subscribe, () => values.get(key) as Value | undefined);
  return [
    value,
    (next) => {
      values.set(key, next);
      for (const changed of listeners) changed();
    },
  ];
}
