import type { ReactNode } from 'react';
import type { ActionRequest, ActionResult } from '../../src/commands/viewer/actions.ts';
import { figure } from '../../src/core/text.ts';
import { Once, Problem, Waiting } from '../parts/states.tsx';
import { visible } from '../parts/text.ts';
import type { Actions } from '../source/source.ts';
import { useLoaded } from '../use-loaded.ts';
import { Result } from './result.tsx';
import { useAction } from './use-action.ts';

interface Props {
  actions: Actions;
  run: string;
  id: string;
  request: ActionRequest;
  label: string;
  /** What the same action found before. */
  stored?: ActionResult;
  onLeave: () => void;
}

/** An action's budget, then its progress, then what came of it. */
export function Running({ actions, run, id, request, label, stored, onLeave }: Props): ReactNode {
  const budget = useLoaded(request.action, () => actions.budget(run, id, request));
  const { progress, ending, start, stop } = useAction(actions, run, id, request);
  const result = ending && 'result' in ending ? ending.result : stored;
  const most = request.action === 'check' ? '' : 'at most ';
  return (
    <>
      <Once loaded={budget} doing="Working out the budget">
        {(text) => (
          <div className="budget">
            <p>{text}</p>
            <button
              type="button"
              className={result ? undefined : 'primary'}
              disabled={progress !== undefined}
              onClick={({ detail: clicks }) => clicks < 2 && start()}
            >
              {result && request.action !== 'check' ? 'Run again' : label}
            </button>
          </div>
        )}
      </Once>
      {/* Stop is never where Start was, or a double click would press both. */}
      {progress && (
        <div className="under-way">
          <Waiting>
            {progress.most > 0 ? `${figure(progress.done)} of ${most}${figure(progress.most)}` : 'Under way…'}
          </Waiting>
          <button type="button" onClick={stop}>
            Stop
          </button>
          {progress.most > 0 && <progress aria-label="Progress" value={progress.done} max={progress.most} />}
        </div>
      )}
      {ending && 'error' in ending && <Problem>{visible(ending.error)}</Problem>}
      {result && !progress && <Result run={run} result={result} onLeave={onLeave} />}
    </>
  );
}
