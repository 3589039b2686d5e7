import { memo, type ReactNode, useMemo, useState } from 'react';
import { groupBy } from '../../src/analysis/measure/grouping.ts';
import { applyChanges } from '../../src/analysis/measure/state.ts';
import type { StepChange } from '../../src/core/change.ts';
import { isObject, type Json, type JsonObject } from '../../src/core/json.ts';
import { count } from '../../src/core/text.ts';
import type { ShownStep } from '../../src/present/view/shown-step.ts';
import type { ShownState } from '../../src/present/view/trial.ts';
import { Block } from '../parts/block.tsx';
import { useFirst } from '../parts/more.tsx';
import { Scroll } from '../parts/panel.tsx';
import { pretty, visible } from '../parts/text.ts';
import { valueText } from './changes.tsx';

interface Props {
  initial: Record<string, ShownState>;
  steps: readonly ShownStep[];
  at: number;
}

/** What the services held once a step was over. What the trial changes comes first, and is open. */
export const Holdings = memo(function Holdings({ initial, steps, at }: Props) {
  const targets = useMemo(() => {
    const changes = steps.flatMap(
      (step) => step.changes?.map((change) => ({ ...change, step: step.index })) ?? [],
    );
    return Object.entries(initial)
      .flatMap(([service, state]) => {
        const own = groupBy(
          changes.filter((change) => change.service === service),
          ({ target }) => target,
        );
        const names = new Set([...own.keys(), ...Object.keys(state.held), ...state.omitted]);
        return [...names].map((name) => ({ service, name, state, changes: own.get(name) ?? [] }));
      })
      .sort((a, b) => Math.sign(b.changes.length) - Math.sign(a.changes.length));
  }, [initial, steps]);
  const [shown, more] = useFirst(targets, 12);
  if (targets.length === 0) return <p className="dim">The recorded state is empty.</p>;
  return (
    <>
      {shown.map((target, i) => (
        <Target key={`${target.service} ${target.name}`} {...target} at={at} opened={i < 3} />
      ))}
      {more}
    </>
  );
});

interface TargetProps {
  service: string;
  name: string;
  state: ShownState;
  changes: (StepChange & { step: number })[];
  at: number;
  opened: boolean;
}

function Target({ service, name, state, changes, at, opened }: TargetProps): ReactNode {
  const [open, setOpen] = useState(opened);
  const made = changes.findLastIndex(({ step }) => step <= at) + 1;
  const held = useMemo(() => {
    const start = Object.hasOwn(state.held, name) ? { [name]: state.held[name] ?? null } : {};
    return open ? Object.values(applyChanges(start, changes.slice(0, made)))[0] : undefined;
  }, [open, state, name, changes, made]);
  const fresh = changes.flatMap((change) =>
    change.step === at && change.type === 'row' ? JSON.stringify(change.after) : [],
  );
  return (
    <details className="target" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <b>{visible(name)}</b>{' '}
        <span className="dim">{`${service}${made > 0 ? ` · ${count(made, 'change')} so far` : ''}`}</span>
      </summary>
      {open &&
        (state.omitted.includes(name) ? (
          <p className="nothing">Too large to show here. "seatrial show --state {at}" prints it.</p>
        ) : (
          <Held label={`${name} in ${service}`} held={held} fresh={new Set(fresh)} />
        ))}
    </details>
  );
}

function Held({
  label,
  held,
  fresh,
}: {
  label: string;
  held: Json | undefined;
  fresh: Set<string>;
}): ReactNode {
  if (held === undefined) return <p className="nothing">Absent at this step</p>;
  if (!Array.isArray(held) || !held.every((row) => isObject(row))) return <Block text={pretty(held)} />;
  return held.length === 0 ? (
    <p className="nothing">No rows</p>
  ) : (
    <Rows label={label} rows={held} fresh={fresh} />
  );
}

const FIRST_ROWS = 10;

function Rows({ label, rows, fresh }: { label: string; rows: JsonObject[]; fresh: Set<string> }): ReactNode {
  const marked = rows.map((row, number) => ({
    row,
    number,
    isNew: fresh.size > 0 && fresh.has(JSON.stringify(row)),
  }));
  // A long table brings this step's rows to the top, where they would otherwise be out of sight.
  if (rows.length > FIRST_ROWS) marked.sort((a, b) => Number(b.isNew) - Number(a.isNew));
  const [shown, more] = useFirst(marked, FIRST_ROWS);
  const columns = [...new Set(shown.flatMap(({ row }) => Object.keys(row)))];
  return (
    <>
      <Scroll label={label}>
        <table className="rows">
          <thead>
            <tr>
              <td />
              {columns.map((column) => (
                <th key={column} scope="col">
                  {visible(column)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ row, number, isNew }) => (
              <tr key={number} className={isNew ? 'fresh' : undefined}>
                <td title={isNew ? 'Written at this step' : undefined}>{isNew && 'Δ'}</td>
                {columns.map((column) => (
                  <td key={column} className={row[column] === null ? 'dim' : undefined}>
                    {valueText(row[column])}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
      {more}
    </>
  );
}
