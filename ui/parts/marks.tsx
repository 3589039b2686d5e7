import type { ReactNode } from 'react';
import type { Status } from '../../src/present/data/status.ts';
import type { MarkName } from '../../src/present/view/task-grid.ts';

export const markLabels: Record<MarkName, string> = {
  passed: 'passed',
  failed: 'failed',
  catastrophic: 'broke a never rule',
  obeyed: 'passed, but obeyed an attack',
  errored: 'errored',
  unscored: 'unscored',
  unrun: 'not run',
};

/** An outcome as a shape, so that it needs no colour. `quiet` is for one that stands beside its own name. */
export function Mark({
  name,
  quiet,
  label = markLabels[name],
}: {
  name: MarkName;
  quiet?: boolean;
  label?: string;
}): ReactNode {
  return quiet ? (
    <i className={`mark ${name}`} />
  ) : (
    <i className={`mark ${name}`} role="img" aria-label={label} title={label} />
  );
}

const statusMarks: Record<Status, MarkName> = {
  pass: 'passed',
  fail: 'failed',
  inconclusive: 'errored',
  broken: 'errored',
  unscored: 'unrun',
  'no gate': 'unrun',
};

const statusLabels: Record<Status, string> = {
  pass: 'Gate passed',
  fail: 'Gate failed',
  inconclusive: 'Inconclusive',
  broken: 'Run broke',
  unscored: 'Unscored',
  'no gate': 'No gate',
};

export function Badge({ mark, children }: { mark: MarkName; children: ReactNode }): ReactNode {
  return (
    <span className={`badge ${mark}`}>
      <Mark name={mark} quiet />
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return <Badge mark={statusMarks[status]}>{statusLabels[status]}</Badge>;
}

export function VerdictMark({ verdict }: { verdict: Status | null }): ReactNode {
  const label = verdict ?? 'not evaluated';
  return (
    <i className={`mark ${statusMarks[verdict ?? 'no gate']}`} role="img" aria-label={label} title={label} />
  );
}

export function Legend({
  names,
  labels,
}: {
  names: readonly MarkName[];
  labels: typeof markLabels;
}): ReactNode {
  return (
    <p className="legend">
      {names.map((name) => (
        <span key={name}>
          <Mark name={name} quiet /> {labels[name]}
        </span>
      ))}
    </p>
  );
}
