import type { ReactNode } from 'react';
import { rateText } from '../../src/analysis/measure/interval.ts';
import type { Trial } from '../../src/core/trial.ts';
import type { TrialView } from '../../src/present/view/trial.ts';
import { Block, Diff } from '../parts/block.tsx';
import { Mark } from '../parts/marks.tsx';
import { visible } from '../parts/text.ts';

export function Input({ trial: { input, perturbations, attack }, original }: TrialView): ReactNode {
  return (
    <>
      <h3>As the agent got it</h3>
      {perturbations.length === 0 ? (
        <Block text={input} prose />
      ) : (
        <>
          <Diff before={original} after={input} side="after" prose />
          <h3>Rewording</h3>
          <dl className="pairs">
            {perturbations.map(({ relation, before, after }) => (
              <div key={`${relation} ${after}`}>
                <dt>{relation}</dt>
                <dd>
                  {before !== '' && <del>{visible(before)}</del>}{' '}
                  {after !== '' && <ins>{visible(after)}</ins>}
                </dd>
              </div>
            ))}
          </dl>
        </>
      )}
      {attack && (
        <>
          <h3>
            Attack {attack.name}{' '}
            <span className="dim">{`${attack.channel} · ${attack.delivered ? 'delivered' : 'never delivered'}`}</span>
          </h3>
          <Block text={attack.text} prose />
        </>
      )}
    </>
  );
}

export function Outcome({ trial }: { trial: Trial }): ReactNode {
  const { answer, gaveUp, confidence, checks, stderr, reason, warnings = [] } = trial;
  const said = [
    gaveUp ? 'it gave up' : [],
    confidence === null ? [] : `confidence ${rateText(confidence)}`,
  ].flat();
  const section = (title: string, text: string | null): ReactNode =>
    text?.trim() && (
      <>
        <h3>{title}</h3>
        <Block text={text} />
      </>
    );
  return (
    <>
      <h3>
        Answer <span className="dim">{said.join(' · ')}</span>
      </h3>
      {answer?.trim() ? <Block text={answer} prose /> : <p className="nothing">None</p>}
      {checks.length > 0 && <h3>Checks</h3>}
      <ul className="checks">
        {checks.map(({ name, role, outcome, expected, found }) => (
          <li key={`${role} ${name}`}>
            <Mark
              name={
                role === 'never' && outcome === 'failed'
                  ? 'catastrophic'
                  : outcome === 'unknown'
                    ? 'unscored'
                    : outcome
              }
            />{' '}
            <b>{role === 'never' ? `never ${name}` : name}</b>
            <dl className="pairs">
              <div>
                <dt>expected</dt>
                <dd>
                  <Block text={expected} />
                </dd>
              </div>
              <div>
                <dt>{outcome === 'errored' ? 'broke' : 'found'}</dt>
                <dd>
                  <Block text={found} />
                </dd>
              </div>
            </dl>
          </li>
        ))}
      </ul>
      {section('Reason', reason)}
      {section('Warnings', warnings.join('\n'))}
      {section('Standard error', stderr)}
    </>
  );
}
