import { type ReactNode, useState } from 'react';
import { figure } from '../../src/core/text.ts';

/** The first few of a long list, and a button for more. */
export function useFirst<Item>(items: readonly Item[], step: number): [Item[], ReactNode] {
  const [most, setMost] = useState(step);
  const left = items.length - most;
  const more = left > 0 && (
    <button type="button" className="more" onClick={() => setMost(2 * most)}>
      Show {figure(Math.min(most, left))} more{left > most && ` of ${figure(left)}`}
    </button>
  );
  return [items.slice(0, most), more];
}
