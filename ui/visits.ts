import { useLayoutEffect, useSyncExternalStore } from 'react';

// A visit is one entry in the browser's history. A browser restores its scroll position before the page's data has
// come, when there is nothing to scroll, so the app does that itself.

/** Dragging a scrollbar sends no event, so a page that keeps growing is let go after this long. */
const PATIENCE_MS = 15_000;

const positions = new Map<string, number>();
const listeners = new Set<() => void>();

function identify(): string {
  const id: string = history.state?.visit ?? `${Date.now()} ${positions.size}`;
  if (history.state?.visit !== id) history.replaceState({ visit: id }, '');
  return id;
}

history.scrollRestoration = 'manual';
let current = identify();
addEventListener('hashchange', () => {
  positions.set(current, scrollY);
  current = identify();
  for (const changed of listeners) changed();
});

function subscribe(changed: () => void): () => void {
  listeners.add(changed);
  return () => listeners.delete(changed);
}

/** The same after Back or Forward, and new after a link. */
export function useVisit(): string {
  return useSyncExternalStore(subscribe, () => current);
}

/** Starts a new visit at the top, and an earlier one where it was left, once the page is tall enough. */
export function useScrollPosition(): void {
  const visit = useVisit();
  useLayoutEffect(() => {
    const top = positions.get(visit) ?? 0;
    scrollTo(0, top);
    if (top === 0) return undefined;
    const growth = new ResizeObserver(() => scrollTo(0, top));
    growth.observe(document.body);
    const done = new AbortController();
    done.signal.addEventListener('abort', () => growth.disconnect());
    for (const input of ['wheel', 'pointerdown', 'keydown'])
      addEventListener(input, () => done.abort(), { signal: done.signal, passive: true });
    const timer = setTimeout(() => done.abort(), PATIENCE_MS);
    return () => {
      clearTimeout(timer);
      done.abort();
    };
  }, [visit]);
}
