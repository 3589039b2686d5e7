import type { ReactNode } from 'react';
import type { StepChange } from '../../src/core/change.ts';
import { describeChange } from '../../src/core/change.ts';
import { asText, isObject, type Json } from '../../src/core/json.ts';
import { clipped } from '../../src/core/text.ts';
import { Block, Diff } from '../parts/block.tsx';
import { useFirst } from '../parts/more.tsx';
import { pretty, visible } from '../parts/text.ts';

const LONGEST_VALUE = 200;

export function valueText(value: Json | undefined): string {
  return value === undefined ? '' : visible(clipped(asText(value), LONGEST_VALUE));
}

function verbOf(change: StepChange): [sign: string, verb: string] {
  if (change.type === 'table') return ['~', describeChange({ ...change, target: '' }).slice(2)];
  const row = change.type === 'row';
  if (change.before === null) return ['+', row ? 'row inserted' : 'created'];
  return change.after === null
    ? ['−', row ? 'row deleted' : 'deleted']
    : ['~', row ? 'row updated' : 'edited'];
}

interface Props {
  changes: readonly StepChange[];
  onDraft: (change: StepChange) => void;
}

export function Changes({ changes, onDraft }: Props): ReactNode {
  const [shown, more] = useFirst([...changes.entries()], 5);
  return (
    <>
      {shown.map(([number, change]) => {
        const [sign, verb] = verbOf(change);
        return (
          <article key={number} className="change">
            <header>
              <span className="chip changed">{sign}</span>
              <p>
                <b>{visible(change.target)}</b>{' '}
                <span className="dim">{`${verb} · ${change.service}${change.direct ? ' · past the gateway' : ''}`}</span>
              </p>
              <button type="button" onClick={() => onDraft(change)}>
                Draft a check
              </button>
            </header>
            {change.type !== 'table' && <Content before={change.before} after={change.after} />}
          </article>
        );
      })}
      {more}
    </>
  );
}

function Content({ before, after }: { before: Json; after: Json }): ReactNode {
  const [old, now] = [before ?? {}, after ?? {}];
  // In a new file there is nothing to pick out.
  if (before === null && !isObject(now)) return <Block text={pretty(now)} />;
  if (!isObject(old) || !isObject(now))
    return <Diff before={pretty(before)} after={after === null ? '' : pretty(after)} side="both" />;
  return (
    <dl className="pairs fields">
      {Object.keys({ ...old, ...now }).map((field) => (
        <div key={field}>
          <dt>{visible(field)}</dt>
          <dd>
            {JSON.stringify(old[field]) === JSON.stringify(now[field]) ? (
              valueText(now[field])
            ) : (
              <>
                {field in old && <del>{valueText(old[field])}</del>}{' '}
                {field in now && <ins>{valueText(now[field])}</ins>}
              </>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}
