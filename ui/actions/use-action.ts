import { useEffect, useRef, useState } from 'react';
import type { ActionEvent, ActionRequest } from '../../src/commands/viewer/actions.ts';
import type { Actions } from '../source/source.ts';
import { reasonOf } from '../use-loaded.ts';

/** The latest event of an action, once it has been started. Leaving the page stops it. */
export function useAction(
  actions: Actions,
  run: string,
  id: string,
): { event: ActionEvent | undefined; start: (request: ActionRequest) => void; stop: () => void } {
  const [event, setEvent] = useState<ActionEvent>();
  const underWay = useRef<AbortController>(undefined);
  useEffect(() => () => underWay.current?.abort(), []);

  async function start(request: ActionRequest): Promise<void> {
    underWay.current = new AbortController();
    const { signal } = underWay.current;
    let last: ActionEvent = { progress: { done: 0, most: 0 } };
    setEvent(last);
    try {
      for await (last of actions.act(run, id, request, signal)) setEvent(last);
      if ('progress' in last) setEvent({ error: 'The viewer stopped before this was over.' });
    } catch (error) {
      setEvent(signal.aborted ? undefined : { error: reasonOf(error) });
    }
  }
  return { event, start, stop: () => underWay.current?.abort() };
}
