import { type ReactNode, useState } from 'react';
import type { ActionRequest, ActionResult } from '../../src/commands/viewer/actions.ts';
import { figure } from '../../src/core/text.ts';
import { Copyable } from '../parts/copy.tsx';
import { useFirst } from '../parts/more.tsx';
import { Once, Problem, Waiting } from '../parts/states.tsx';
import { sentence, visible } from '../parts/text.ts';
import { links } from '../route.ts';
import type { Actions } from '../source/source.ts';
import { useLoaded } from '../use-loaded.ts';
import { useAction } from './use-action.ts';

interface Props {
  actions: Actions;
  run: string;
  id: string;
  request: ActionRequest;
  label: string;
  onLeave: () => void;
}

/** An action's budget, then its progress, then what came of it. */
export function Running({ actions, run, id, request, label, onLeave }: Props): ReactNode {
  const budget = useLoaded(request.action, () => actions.budget(run, id, request));
  const { event, start, stop } = useAction(actions, run, id);
  const progress = event && 'progress' in event && event.progress;
  // What one draft caught must not stand under another.
  const [tried, setTried] = useState<string>();
  const ended = tried === JSON.stringify(request) ? event : undefined;
  const result = ended && 'result' in ended && ended.result;
  const begin = (): void => {
    setTried(JSON.stringify(request));
    start(request);
  };
  const most = request.action === 'check' ? '' : 'at most ';
  return (
    <>
      {(!result || request.action === 'check') && (
        <Once loaded={budget} doing="Working out the budget">
          {(text) => (
            <div className="budget">
              <p>{text}</p>
              <button
                type="button"
                className={progress ? undefined : 'primary'}
                onClick={progress ? stop : begin}
              >
                {progress ? 'Stop' : label}
              </button>
            </div>
          )}
        </Once>
      )}
      {progress && (
        <Waiting>
          {progress.most > 0 ? `${figure(progress.done)} of ${most}${figure(progress.most)}` : 'Under way…'}
        </Waiting>
      )}
      {progress && progress.most > 0 && (
        <progress aria-label="Progress" value={progress.done} max={progress.most} />
      )}
      {ended && 'error' in ended && <Problem>{visible(sentence(ended.error))}</Problem>}
      {result && <Result run={run} result={result} onLeave={onLeave} />}
    </>
  );
}

function Result({
  run,
  result,
  onLeave,
}: Pick<Props, 'run' | 'onLeave'> & { result: ActionResult }): ReactNode {
  const [shown, more] = useFirst(result.links, 8);
  return (
    <div className="result" role="status">
      <p className="lead">{visible(result.title)}</p>
      {result.details.map((text) => (
        <p key={text}>{visible(text)}</p>
      ))}
      {result.text && <Copyable text={result.text.trimEnd()} />}
      {shown.map(({ text, trial, step, run: other }) => (
        <a key={trial} href={links.trial(other ?? run, trial, { step })} onClick={onLeave}>
          {text}
        </a>
      ))}
      {more}
    </div>
  );
}
