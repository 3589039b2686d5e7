import type { ReactNode } from 'react';
import { dollars } from '../../src/core/text.ts';
import { commitText, startText } from '../../src/present/document/history.ts';
import { passedText } from '../../src/present/document/phrases.ts';
import { Panel } from '../parts/panel.tsx';
import type { Timeline } from './timeline.ts';

export function Runs({ timeline }: { timeline: Timeline }): ReactNode {
  const lines = timeline.history.runs.map((run, at) => {
    const { location, commit, trials, usd, changes } = run;
    const all = timeline.trials(at, {}, trials.passed + trials.failed + trials.errored);
    return (
      <li key={location}>
        <a href={timeline.run(at)} title={location}>
          Run {at + 1}
        </a>
        <span className="dim">{startText(run)} UTC</span>
        <span className="commit">
          <code title={commit?.sha}>{commitText(commit)}</code> {commit?.subject ?? timeline.folder(at)}
          {changes.length > 0 && <small>{changes.join('; ')}</small>}
        </span>
        <a {...all}>{passedText(trials)}</a>
        {usd !== null && <a {...all}>{dollars(usd)}</a>}
      </li>
    );
  });
  return (
    <Panel title="Runs">
      <ul className="commits">{lines.reverse()}</ul>
    </Panel>
  );
}
