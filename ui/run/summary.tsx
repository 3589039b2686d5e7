import type { ReactNode } from 'react';
import type { AgentPlots, Overview } from '../../src/present/view/overview.ts';
import { Panel } from '../parts/panel.tsx';
import { visible } from '../parts/text.ts';

export function Summary({
  plots,
  conditions,
}: {
  plots: AgentPlots;
  conditions: Overview['conditions'];
}): ReactNode {
  const list = (items: AgentPlots['summary']): ReactNode => (
    <dl className="figures">
      {items.map(({ label, lines }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{visible(lines.join('\n'))}</dd>
        </div>
      ))}
    </dl>
  );
  return (
    <>
      <div className="columns">
        <Panel title="Not measured">
          <ul className="gaps">
            {plots.gaps.map((gap) => (
              <li key={gap}>{gap}</li>
            ))}
          </ul>
        </Panel>
        <Panel title="How it was run">
          {list(conditions.map(({ label, value }) => ({ label, lines: [value] })))}
        </Panel>
      </div>
      <details className="panel fold">
        <summary>Every figure of the full report</summary>
        {list(plots.summary)}
      </details>
    </>
  );
}
