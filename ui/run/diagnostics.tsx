import type { ReactNode } from 'react';
import type { RunEntry } from '../../src/present/view/runs.ts';
import { useFirst } from '../parts/more.tsx';
import { Panel } from '../parts/panel.tsx';
import { sentence } from '../parts/text.ts';
import { links } from '../route.ts';
import { dateText } from '../runs/dates.ts';

/** The runs that looked into this one. */
export function Diagnostics({ entries }: { entries: readonly RunEntry[] }): ReactNode {
  const [shown, more] = useFirst(entries, 8, 'reruns');
  if (entries.length === 0) return null;
  return (
    <Panel title="Reruns" about="Their trials were chosen, not drawn, so they count toward no rate.">
      <p className="buttons">
        {shown.map((entry) => (
          <a key={entry.key} className="button" href={links.run(entry.key)}>
            {sentence(entry.purpose ?? entry.name)} <span className="dim">{dateText(entry)}</span>
          </a>
        ))}
      </p>
      {more}
    </Panel>
  );
}
