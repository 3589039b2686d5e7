import { type ReactNode, useId } from 'react';
import { figure } from '../../src/core/text.ts';
import { useRemembered } from '../remembered.ts';
import { useVisit } from '../visits.ts';

/** The first few of a long list, and a button for more. A list with a `name` is as long again after Back. */
export function useFirst<Item>(items: readonly Item[], step: number, name?: string): [Item[], ReactNode] {
  const [visit, id] = [useVisit(), useId()];
  const [most = step, setMost] = useRemembered<number>(name ? `${visit} ${name}` : id);
  const left = items.length - most;
  const more = left > 0 && (
    <button type="button" className="more" onClick={() => setMost(2 * most)}>
      Show {figure(Math.min(most, left))} more{left > most && ` of ${figure(left)}`}
    </button>
  );
  return [items.slice(0, most), more];
}
