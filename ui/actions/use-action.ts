import { useEffect, useRef, useState } from 'react';
import type { ActionEvent, ActionRequest } from '../../src/commands/viewer/actions.ts';
import { useRemembered } from '../remembered.ts';
import type { Actions } from '../source/source.ts';
import { reasonOf } from '../use-loaded.ts';

type Progress = Extract<ActionEvent, { progress: unknown }>;

interface Action {
  /** Set while it is under way. */
  progress: Progress['progress'] | undefined;
  /** How this very request last ended, so that what one draft caught never stands under another. */
  ending: Exclude<ActionEvent, Progress> | undefined;
  start(): void;
  stop(): void;
}

/** Leaving the page stops an action. */
export function useAction(actions: Actions, run: string, id: string, request: ActionRequest): Action {
  const [progress, setProgress] = useState<Action['progress']>();
  const [ending, setEnding] = useRemembered<Action['ending']>(JSON.stringify([run, id, request]));
  const underWay = useRef<AbortController>(undefined);
  useEffect(() => () => underWay.current?.abort(), []);

  async function start(): Promise<void> {
    underWay.current = new AbortController();
    const { signal } = underWay.current;
    let last: Action['ending'] = { error: 'The viewer stopped before this was over.' };
    setProgress({ done: 0, most: 0 });
    setEnding(undefined);
    try {
      for await (const event of actions.act(run, id, request, signal)) {
        if ('progress' in event) setProgress(event.progress);
        else last = event;
      }
    } catch (error) {
      last = signal.aborted ? undefined : { error: reasonOf(error) };
    }
    setEnding(last);
    setProgress(undefined);
  }
  return { progress, ending, start, stop: () => underWay.current?.abort() };
}
