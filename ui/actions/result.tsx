import type { ReactNode } from 'react';
import type { ActionResult } from '../../src/commands/viewer/actions.ts';
import { Copyable } from '../parts/copy.tsx';
import { useFirst } from '../parts/more.tsx';
import { visible } from '../parts/text.ts';
import { links } from '../route.ts';

interface Props {
  run: string;
  result: ActionResult;
  /** For a link to where the page already is. Any other starts a visit, which has no dialog. */
  onLeave: () => void;
}

export function Result({ run, result, onLeave }: Props): ReactNode {
  const [shown, more] = useFirst(result.links, 8, 'result');
  return (
    <div className="result" role="status">
      <p className="lead">{visible(result.title)}</p>
      {result.details.map((text) => (
        <p key={text}>{visible(text)}</p>
      ))}
      {result.text && <Copyable text={result.text.trimEnd()} />}
      {shown.map(({ text, trial, step, run: other }) => {
        const href = links.trial(other ?? run, trial, { step });
        return (
          <a key={trial} href={href} onClick={() => href === location.hash && onLeave()}>
            {text}
          </a>
        );
      })}
      {more}
    </div>
  );
}
