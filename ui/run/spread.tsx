import type { ReactNode } from 'react';
import type { Percentile, Quantity } from '../../src/analysis/measure/spread.ts';
import { amountText } from '../../src/analysis/measure/spread.ts';
import { figure } from '../../src/core/text.ts';

import { Panel } from '../parts/panel.tsx';
import { percent } from '../parts/rate.tsx';

import { sentence } from '../parts/text.ts';
import type { Subject } from './subject.ts';

const legend = (
  <p className="legend swatches">
    <span>
      <i /> passed
    </span>
    <span>
      <i className="failed" /> failed
    </span>
  </p>
);

export function Spread({
  quantity,
  agent,
  plots,
  behind,
  link,
}: Subject & { quantity: Quantity }): ReactNode {
  const [found, bins, text] = [agent.spread[quantity], plots.histograms[quantity], amountText[quantity]];
  const title = `${sentence(quantity)} of a trial`;
  // One bar from zero says only that nothing was counted.
  if (!found || !bins || (bins.length === 1 && found.p90.value === 0)) return null;
  const tallest = Math.max(...bins.map(({ passed, failed }) => passed + failed));
  const bounds = ({ low, high }: Percentile): string =>
    high === null ? `${text(low)} or more` : `${text(low)}–${text(high)}`;
  return (
    <Panel title={title} controls={legend}>
      <div className="histogram">
        {bins.map(({ from, to, passed, failed }) => {
          const label = `From ${text(from)} to under ${text(to)}: ${figure(passed)} passed, ${figure(failed)} failed`;
          const { href, title: opens } = link(behind.amount(quantity, { from, to, passed, failed }));
          return passed + failed === 0 ? (
            <span key={from} />
          ) : (
            <a key={from} href={href} title={`${opens}. ${label}`} aria-label={label}>
              {failed > 0 && <i className="failed" style={{ height: percent(failed / tallest) }} />}
              {passed > 0 && <i style={{ height: percent(passed / tallest) }} />}
            </a>
          );
        })}
      </div>
      <p className="ends">
        <span>0</span>
        <span>{text(bins.at(-1)?.to ?? 0)}</span>
      </p>
      <dl className="percentiles">
        {(['p10', 'p50', 'p90'] as const).map((name) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <b>{text(found[name].value)}</b> <small>{bounds(found[name])}</small>
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
